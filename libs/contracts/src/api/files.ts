import { type Static, Type } from '@sinclair/typebox';
import { LIMITS } from '../limits';
import { defineOperation } from '../operation';
import { ById, Closed, Count, Id, Ignored, Page, pageQuery, Timestamp, UserId } from '../shapes';

export const MediaType = Type.String({
  pattern: '^[\\w!#$&^.+-]{1,127}/[\\w!#$&^.+-]{1,127}( *;[ -~]{0,255})?$',
  description: 'a media type, such as "image/png"',
});

export const UNKNOWN_MEDIA_TYPE = 'application/octet-stream';

export const FileName = Type.String({
  pattern: '^[^\\u0000-\\u001f\\u007f\\ud800-\\udfff]{1,255}$',
  description: '1 to 255 printable characters',
});

const Base64 = Type.String({ contentEncoding: 'base64' });

/** As base64, this fits a NATS message at the broker's default limit. */
export const DEFAULT_PIECE_BYTES = 512 * 1024;
const MAX_PIECE_BYTES = 2 * 1024 * 1024;

const summaryFields = { id: Id, media_type: Type.String(), size: Count, name: Type.Optional(Type.String()) };

/** What stands for a file in a message, and under `file` in a call's output. */
export const FileSummary = Type.Object(summaryFields, { title: 'FileSummary' });
export type FileSummary = Static<typeof FileSummary>;

export const StoredFile = Type.Object(
  { ...summaryFields, user: Type.Optional(UserId), created_at: Timestamp },
  { title: 'StoredFile' },
);
export type StoredFile = Static<typeof StoredFile>;

export const InputPart = Closed(
  {
    type: Type.Unsafe<'text' | 'file'>({ type: 'string', enum: ['text', 'file'] }),
    text: Type.Optional(Type.String()),
    file_id: Type.Optional(Id),
    media_type: Type.Optional(MediaType),
    data: Type.Optional(Base64),
    name: Type.Optional(FileName),
    size: Ignored,
  },
  { title: 'InputPart', description: 'A `text`, or a file: its `file_id`, or its `media_type` and `data`' },
);
export type InputPart = Static<typeof InputPart>;

export const InputParts = Type.Array(InputPart, { minItems: 1, maxItems: LIMITS.partsPerMessage });

/** The gateway stores each part's `data`, so an owner gets only texts and ids. */
export const Content = Type.Union([Type.String(), InputParts]);
export type Content = Static<typeof Content>;

export const MessagePart = Type.Object(
  {
    type: InputPart.properties.type,
    text: Type.Optional(Type.String()),
    file_id: Type.Optional(Id),
    media_type: Type.Optional(Type.String()),
    size: Type.Optional(Count),
    name: Type.Optional(Type.String()),
  },
  { title: 'MessagePart' },
);
export type MessagePart = Static<typeof MessagePart>;

export const CreateFile = defineOperation({
  id: 'files.create',
  summary: 'Store a file',
  method: 'POST',
  path: '/v1/files',
  owner: 'gateway',
  access: ['run'],
  browser: true,
  repeatable: true,
  binary: 'body',
  maxBodyBytes: LIMITS.requestWithFilesBytes,
  query: Closed({ name: Type.Optional(FileName), user: Type.Optional(UserId) }),
  body: Closed({ media_type: Type.Optional({ ...MediaType, default: UNKNOWN_MEDIA_TYPE }), data: Base64 }),
  statuses: [201],
  response: StoredFile,
});

export const GetFile = defineOperation({
  id: 'files.get',
  summary: "Read a file's type, size and name",
  method: 'GET',
  path: '/v1/files/{id}',
  owner: 'orchestrator',
  access: ['run', 'read'],
  browser: true,
  params: ById,
  response: StoredFile,
});

export const FileContent = Type.Object(
  {
    file: StoredFile,
    data: Base64,
    next_offset: Type.Optional(Type.Integer({ description: 'Where the next piece begins, if there is one' })),
  },
  { title: 'FileContent' },
);
export type FileContent = Static<typeof FileContent>;

export const GetFileContent = defineOperation({
  id: 'files.get_content',
  summary: "Read a file's bytes",
  method: 'GET',
  path: '/v1/files/{id}/content',
  owner: 'gateway',
  access: ['run', 'read'],
  browser: true,
  binary: 'response',
  params: ById,
  query: Closed({
    offset: Type.Optional(Count),
    length: Type.Optional(
      Type.Integer({
        minimum: 1,
        maximum: MAX_PIECE_BYTES,
        description: `Default: all the rest where the bytes are streamed, and otherwise ${DEFAULT_PIECE_BYTES}`,
      }),
    ),
  }),
  response: FileContent,
});

export const ListFiles = defineOperation({
  id: 'files.list',
  summary: 'List files, newest first',
  method: 'GET',
  path: '/v1/files',
  owner: 'orchestrator',
  access: ['read'],
  query: Closed({ ...pageQuery, user: Type.Optional(UserId), conversation_id: Type.Optional(Id) }),
  response: Page(StoredFile),
});

export const GetFileUsage = defineOperation({
  id: 'files.get_usage',
  summary: 'Read how much is stored in files, and the limit',
  method: 'GET',
  path: '/v1/usage/files',
  owner: 'orchestrator',
  access: ['read'],
  query: Closed({ user: Type.Optional(UserId) }),
  response: Type.Object(
    { files: Count, bytes: Count, limit_bytes: Type.Optional(Count) },
    { title: 'FileUsage' },
  ),
});

export const DeleteFile = defineOperation({
  id: 'files.delete',
  summary: 'Erase a file. Messages and calls that name it stay',
  method: 'DELETE',
  path: '/v1/files/{id}',
  owner: 'orchestrator',
  access: ['run'],
  params: ById,
  statuses: [204],
});
