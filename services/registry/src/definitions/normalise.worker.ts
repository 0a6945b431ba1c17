import { serveTasks } from '#schema';
import { NORMALISE_TASKS } from './normalise-tasks';

serveTasks(NORMALISE_TASKS);
