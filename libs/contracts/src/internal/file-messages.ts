import { type Static, Type } from '@sinclair/typebox';
import { FileName, MediaType, StoredFile } from '../api/files';
import { type Caller, WorkContext } from '../caller';
import { defineRequest } from '../messaging';
import { Count, Id, Nothing } from '../shapes';

/** In base64, a piece fits in one message of NATS's default size, so it never passes through JetStream. */
export const FILE_PIECE_BYTES = 512 * 1024;

/** Which of a tenant's files may be used. Every condition that is given holds, and any other file is `not_found`. */
export const FileAccess = Type.Object({
  tenant_id: Id,
  /** Only that user's, or nobody's. */
  user: Type.Optional(Type.String()),
  /** Only those of `user`. Without a `user`, only nobody's. */
  exact_user: Type.Optional(Type.Boolean()),
  /** Only those that this conversation holds, or the standalone call that a workflow runs for. */
  conversation_id: Type.Optional(Id),
});
export type FileAccess = Static<typeof FileAccess>;

/** The files that a key or a browser's token may read, list and delete. */
export function fileAccessOf({ tenant_id, conversation_id, restrictions }: Caller): FileAccess {
  if (conversation_id !== undefined) return { tenant_id, conversation_id };
  const user = restrictions?.user;
  return user === undefined ? { tenant_id } : { tenant_id, user, exact_user: true };
}

export const NewFile = Type.Object({
  /** The same id again gives the file that was stored first. */
  id: Id,
  context: WorkContext,
  media_type: MediaType,
  name: Type.Optional(FileName),
  /** Where it is known, a file that cannot fit is refused before a byte is read. */
  size: Type.Optional(Count),
  /** Holds it from the start, and must exist. A standalone call's id stands here too, as in a call's `origin`. */
  conversation_id: Type.Optional(Id),
  /** With it, a repeat that differs in this, in its bytes or in another field is `idempotency_mismatch`. */
  fingerprint: Type.Optional(Type.String()),
  /** It expires soon, unless something takes hold of it. */
  provisional: Type.Optional(Type.Boolean()),
});
export type NewFile = Static<typeof NewFile>;

/** Each request of an upload can be repeated, and any replica can take it. */
const uploadFields = { tenant_id: Id, upload_id: Id };
const Base64 = Type.String();

/** Long enough for a whole file to reach a bucket. */
const FINISH_UPLOAD_MS = 120_000;

export const BeginUpload = defineRequest(
  'orchestrator',
  'files.begin_upload',
  Type.Object({ ...uploadFields, file: NewFile }),
  /** The bytes of a file that is stored already are hashed, and not sent. */
  Type.Object({ is_stored: Type.Boolean() }),
);

export const WriteFilePiece = defineRequest(
  'orchestrator',
  'files.write_piece',
  Type.Object({ ...uploadFields, offset: Count, data: Base64 }),
  Nothing,
);

export const FinishUpload = defineRequest(
  'orchestrator',
  'files.finish_upload',
  Type.Object({ ...uploadFields, file: NewFile, size: Count, sha256: Type.String() }),
  StoredFile,
  { timeoutMs: FINISH_UPLOAD_MS },
);

export const AbortUpload = defineRequest(
  'orchestrator',
  'files.abort_upload',
  Type.Object(uploadFields),
  Nothing,
);

export const ReadFilePiece = defineRequest(
  'orchestrator',
  'files.read_piece',
  Type.Object({ ...FileAccess.properties, id: Id, offset: Count }),
  Type.Object({ file: StoredFile, data: Base64 }),
);

export const DescribeFiles = defineRequest(
  'orchestrator',
  'files.describe',
  Type.Object({ ...FileAccess.properties, ids: Type.Array(Id) }),
  Type.Object({ files: Type.Array(StoredFile) }),
);

export const HoldFiles = defineRequest(
  'orchestrator',
  'files.hold',
  Type.Object({ ...FileAccess.properties, ids: Type.Array(Id), holder_id: Id }),
  Type.Object({ files: Type.Array(StoredFile) }),
);
