import type { McpSettings, OpenApiSettings, ToolInput } from '#contracts';

/** What is remembered of an import. Credentials are references to named secrets. */
export type Source = { type: 'openapi'; settings: OpenApiSettings } | { type: 'mcp'; settings: McpSettings };

export interface OperationLabel {
  /** What tells it apart from one reading of the source to the next. */
  operation: string;
  id: string;
  tags: string[];
}

/** An operation of a source. */
export interface SourceOperation extends OperationLabel {
  /** Throws `Unsupported`. It adds what it leaves out to `notes`. */
  toTool(notes: string[]): ToolInput;
}

/** An operation cannot be a tool. The message is the reason that the user reads. */
export class Unsupported extends Error {}
