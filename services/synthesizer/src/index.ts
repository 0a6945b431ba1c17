import { Module } from '@nestjs/common';
import type { ServiceDefinition } from '#runtime';
import { SynthesizerController } from './synthesizer.controller';

@Module({ controllers: [SynthesizerController] })
class SynthesizerModule {}

export const synthesizer: ServiceDefinition = { name: 'synthesizer', module: SynthesizerModule };
