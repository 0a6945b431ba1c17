import { Injectable } from '@nestjs/common';
import type { Api } from '../api';

@Injectable()
export class ConnectApi implements Api {}
