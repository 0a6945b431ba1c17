import type { TString } from '@sinclair/typebox';
import type { DefinitionOperations } from '#contracts';
import type { AuditedRows } from '../audit/audited';
import type { KindName } from '../storage/entities';
import type { TenantRows } from '../storage/transactions';
import type { ReplaceCredential } from './credentials';
import type { Use } from './uses';
import type { VersionFields } from './versions';

export type Versioned<Body> = VersionFields & Body;
export type BodyOf<Definition> = Omit<Definition, keyof VersionFields>;

export interface Pin {
  kind: KindName;
  name: string;
  version: number;
}

export interface Change<Body> {
  name: string;
  before?: Body;
  after: Body;
}

/** What sets one kind of versioned definition apart. Saving, reading and deleting are the same for all. */
export interface DefinitionKind<Input, Body extends object> {
  name: KindName;
  nameShape: TString;
  operations: DefinitionOperations<Input, Versioned<Body>>;
  /** The form that is stored, after every check that needs nothing else. Applied twice, it changes nothing. */
  normalise(input: Input, name: string): Body;
  /** Checks the body against the tenant's other definitions, and gives what it needs of them. */
  link(body: Body, name: string, rows: TenantRows): Promise<Use[]>;
  /** Runs once for a request, when all its definitions are stored and linked, with those of this kind that changed. */
  checkStored?(rows: TenantRows, changes: Change<Body>[]): Promise<void>;
  /** Runs after `checkStored`, with the same changes, and puts them into effect. It may still refuse them. */
  activate?(rows: AuditedRows, changes: Change<Body>[]): Promise<void>;
  /** Runs for each version as it is stored, also for the older ones of a bundle. */
  indexVersion?(rows: TenantRows, name: string, body: Body): Promise<void>;
  /** Refuses a deletion for a reason other than another definition's use. */
  checkDeletable?(rows: TenantRows, name: string): Promise<void>;
  /** The kind whose definitions take fields from one of these that they use, and so change with it. */
  followedBy?: KindName;
  /** Its texts are data, in which braces are neither placeholders nor references to secrets. */
  isVerbatim?: true;
  /** A version can be saved without serving. Such a kind has no tags, and no other pins it. */
  hasDrafts?: boolean;
  tagsOf?(body: Body): string[] | undefined;
  mapCredentials(body: Body, replace: ReplaceCredential): Body;
  /** Changes the version of each pin. A kind pins only kinds that come before it in `KINDS`. */
  mapPins?(body: Body, move: (pin: Pin) => number): Body;
  /** The list of a restricted key that must name one for a list to show it. */
  listedIn?: 'tools' | 'agents';
  /** Whether it counts against the plan's `custom_tools`. */
  isCustomTool?(body: Body): boolean;
}
