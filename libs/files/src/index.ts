export { FileClient } from './file-client';
export { type FileBytes, type FileRequests, FileStore, fileTooLarge, type OpenFile } from './file-store';
