import { serveTasks } from './schema-thread';
import { TASKS } from './tasks';

serveTasks(TASKS);
