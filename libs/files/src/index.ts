export { FileClient } from './file-client';
export { type FileBytes, type FileRequests, FileStore, fileTooLarge } from './file-store';
export { assertBase64, checkedParts } from './input-parts';
