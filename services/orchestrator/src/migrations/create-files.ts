import type { QueryRunner } from 'typeorm';
import type { Migration } from '#database';

export class CreateFiles1799000000000 implements Migration {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      -- The bytes of one upload. The row comes before them and goes after them, so none can be left behind.
      CREATE TABLE file_contents (
        id uuid PRIMARY KEY,
        tenant_id uuid NOT NULL,
        user_id text COLLATE "C",
        status text NOT NULL CHECK (status IN ('uploading', 'stored', 'discarded')),
        -- Null where the bytes are in file_pieces.
        bucket text,
        object_key text,
        -- When an upload counts as abandoned, or discarded bytes are next tried to be deleted.
        due_at timestamptz,
        discarded_at timestamptz,
        -- What has arrived so far.
        size integer NOT NULL DEFAULT 0,
        -- The requests to the bucket that are not known to have ended, and when the last must have.
        open_puts integer NOT NULL DEFAULT 0,
        puts_end_at timestamptz,
        has_object boolean NOT NULL DEFAULT false,
        created_at timestamptz NOT NULL DEFAULT now()
      );
      CREATE INDEX file_contents_due ON file_contents (due_at) WHERE due_at IS NOT NULL;
      CREATE INDEX file_contents_unstored ON file_contents (tenant_id, status, user_id) WHERE status <> 'stored';

      CREATE TABLE file_pieces (
        content_id uuid NOT NULL REFERENCES file_contents ON DELETE CASCADE,
        position integer NOT NULL,
        bytes bytea NOT NULL,
        PRIMARY KEY (content_id, position)
      );
      -- Most files are compressed already.
      ALTER TABLE file_pieces ALTER bytes SET STORAGE EXTERNAL;

      -- Pieces that wait to go to a bucket as one object. A crash empties it, which only fails those uploads.
      CREATE UNLOGGED TABLE staged_file_pieces (
        LIKE file_pieces INCLUDING ALL,
        FOREIGN KEY (content_id) REFERENCES file_contents ON DELETE CASCADE
      );

      CREATE TABLE files (
        tenant_id uuid NOT NULL,
        id uuid NOT NULL,
        content_id uuid NOT NULL,
        user_id text COLLATE "C",
        media_type text NOT NULL,
        name text,
        size integer NOT NULL,
        sha256 text NOT NULL,
        fingerprint text,
        provisional boolean NOT NULL,
        -- Null once it goes with its last holder. Until then it expires, counted from this time.
        unheld_since timestamptz,
        created_at timestamptz(3) NOT NULL,
        PRIMARY KEY (tenant_id, id)
      );
      CREATE INDEX files_by_tenant ON files (tenant_id, created_at, id);
      CREATE INDEX files_by_user ON files (tenant_id, user_id, created_at, id) WHERE user_id IS NOT NULL;
      CREATE INDEX files_unheld ON files (provisional, unheld_since) WHERE unheld_since IS NOT NULL;

      CREATE TABLE file_holds (
        tenant_id uuid NOT NULL,
        -- A conversation, or a standalone call.
        holder_id uuid NOT NULL,
        file_id uuid NOT NULL,
        -- When to look whether the holder exists. Null for a conversation that does: it ends its holds itself.
        check_at timestamptz,
        created_at timestamptz NOT NULL DEFAULT now(),
        PRIMARY KEY (holder_id, tenant_id, file_id),
        FOREIGN KEY (tenant_id, file_id) REFERENCES files ON DELETE CASCADE
      );
      CREATE INDEX file_holds_by_file ON file_holds (tenant_id, file_id);
      CREATE INDEX file_holds_to_check ON file_holds (check_at) WHERE check_at IS NOT NULL;

      -- The sums over files. The empty user_id stands for the whole tenant.
      CREATE TABLE file_usage (
        tenant_id uuid NOT NULL,
        user_id text COLLATE "C" NOT NULL,
        files bigint NOT NULL,
        bytes bigint NOT NULL,
        PRIMARY KEY (tenant_id, user_id)
      );
      CREATE INDEX file_usage_of_tenants ON file_usage (tenant_id) WHERE user_id = '';
    `);
  }
}
