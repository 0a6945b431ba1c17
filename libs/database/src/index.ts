export { batched } from './batched';
export { decodeCursor, encodeCursor } from './cursor';
export { Database, type Queryable } from './database';
export { deleteBatchSql } from './delete-batch';
export { blockFormat1Writes, createIndexConcurrently, type Migration } from './migrations';
export { type DatabaseOptions, migrateSchema, openDatabase } from './open-database';
export { storedFormat } from './stored-format';
export { type SqlType, type Unnest, unnest } from './unnest';
export { listUserIds, mergeUserIds, type UserIdPage } from './user-ids';
