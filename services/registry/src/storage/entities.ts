import { Column, Entity, PrimaryColumn, type ValueTransformer } from 'typeorm';
import type { Author, NotificationEvent, Scope, TenantLimits } from '#contracts';
import { storedFormat } from '#database';
import { parseStoredJson, stringifyJson } from '#json';

/** The `name` of one of `KINDS`. */
export type KindName = string;

export const LIMITS_FORMAT = storedFormat<TenantLimits>();
export const AUTHOR_FORMAT = storedFormat<Author>();

/** A column that is written and read by these functions, and may be null. */
function transformed<T>(write: (value: T) => string, read: (text: string) => T): ValueTransformer {
  return {
    to: (value?: T | null) => (value === undefined || value === null ? value : write(value)),
    from: (text: string | null) => (text === null ? null : read(text)),
  };
}

/** A JSON string keeps what plain `text` loses: U+0000 and lone surrogates. */
const anyText = transformed<string>(stringifyJson, parseStoredJson);
const limits = transformed<TenantLimits>(
  (value) => LIMITS_FORMAT.write(value),
  (text) => LIMITS_FORMAT.read(text),
);

@Entity('tenants')
export class TenantRow {
  @PrimaryColumn('uuid') id!: string;
  @Column('text', { transformer: anyText }) name!: string;
  @Column('text') plan!: string;
  @Column('text', { transformer: limits }) limits!: TenantLimits;
  @Column('text', { nullable: true }) stripe_customer_id!: string | null;
  /** Usage is exported from this month on. */
  @Column('timestamptz', { nullable: true }) stripe_linked_at!: Date | null;
  @Column('timestamptz') created_at!: Date;
}

@Entity('api_keys')
export class KeyRow {
  @PrimaryColumn('uuid') id!: string;
  @Column('uuid') tenant_id!: string;
  @Column('text', { nullable: true, transformer: anyText }) name!: string | null;
  @Column('text', { array: true }) scopes!: Scope[];
  @Column('text', { array: true, nullable: true }) tools!: string[] | null;
  @Column('text', { array: true, nullable: true }) agents!: string[] | null;
  @Column('text', { nullable: true }) user_id!: string | null;
  @Column('timestamptz') created_at!: Date;
  @Column('timestamptz', { nullable: true }) revoked_at!: Date | null;
}

/** The hash of a bearer token: an API key itself, or a browser token that the key made. */
@Entity('bearers')
export class BearerRow {
  @PrimaryColumn('text') sha256!: string;
  @Column('uuid') key_id!: string;
  @Column('uuid', { nullable: true }) conversation_id!: string | null;
  @Column('timestamptz', { nullable: true }) expires_at!: Date | null;
}

@Entity('secrets')
export class SecretRow {
  @PrimaryColumn('uuid') tenant_id!: string;
  @PrimaryColumn('text') name!: string;
  /** What it is part of, such as `tool:weather`. Null for a secret that the tenant has named. */
  @Column('text', { nullable: true }) owner!: string | null;
  @Column('text') key_id!: string;
  @Column('bytea') sealed!: Buffer;
  @Column('timestamptz') updated_at!: Date;
  @Column('timestamptz', { nullable: true }) expires_at!: Date | null;
}

@Entity('subscriptions')
export class SubscriptionRow {
  @PrimaryColumn('uuid') id!: string;
  @Column('uuid') tenant_id!: string;
  @Column('text') url!: string;
  @Column('text', { array: true }) events!: NotificationEvent[];
  @Column('text', { nullable: true, transformer: anyText }) name!: string | null;
  @Column('boolean') enabled!: boolean;
  @Column('timestamptz', { nullable: true }) gone_at!: Date | null;
  @Column('timestamptz') created_at!: Date;
}

abstract class OfDefinition {
  @PrimaryColumn('uuid') tenant_id!: string;
  @PrimaryColumn('text') kind!: KindName;
  @PrimaryColumn('text') name!: string;
}

@Entity('definitions')
export class DefinitionRow extends OfDefinition {
  /** The one that serves, which for a kind without drafts is the newest. Null while there are only drafts. */
  @Column('integer', { nullable: true }) version!: number | null;
  /** The draft that was saved last, until it is published or a new version serves. */
  @Column('integer', { nullable: true }) pending_draft!: number | null;
  @Column('boolean') custom_tool!: boolean;
  /** Those of the newest version, so that patterns are matched without reading bodies. */
  @Column('text', { array: true, nullable: true }) tags!: string[] | null;
  /** The tenant's revision in which the newest version was stored, or one that it follows. */
  @Column('bigint') revision!: number;
}

@Entity('versions')
export class VersionRow extends OfDefinition {
  @PrimaryColumn('integer') version!: number;
  @Column('text') body!: string;
  @Column('timestamptz') created_at!: Date;
  /** In `AUTHOR_FORMAT`. Null for a version that was stored before authors were. */
  @Column('text', { nullable: true }) created_by!: string | null;
  /** Set until it first serves. It finds an equal draft without reading bodies. */
  @Column('text', { nullable: true }) draft_digest!: string | null;
}

/** A secret or another definition that a definition's serving version needs. */
@Entity('uses')
export class UseRow extends OfDefinition {
  @PrimaryColumn('text') used_kind!: string;
  @PrimaryColumn('text') used_name!: string;
}

/** The answer to a change, kept for as long as the gateway might ask again. */
@Entity('receipts')
export class ReceiptRow {
  @PrimaryColumn('uuid') tenant_id!: string;
  @PrimaryColumn('uuid') request_id!: string;
  @Column('text') reply!: string;
  @Column('timestamptz') expires_at!: Date;
}

export const ENTITIES = [
  TenantRow,
  KeyRow,
  BearerRow,
  SecretRow,
  SubscriptionRow,
  DefinitionRow,
  VersionRow,
  UseRow,
  ReceiptRow,
];
