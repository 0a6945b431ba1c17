export {
  Config,
  ConfigError,
  type Environment,
  readConfig,
  readMigrationConfig,
  withFileValues,
} from './config';
export { type Setting, SETTINGS } from './settings';
