import { Injectable } from '@nestjs/common';
import { Bus } from '#bus';
import { Config } from '#config';
import { limitedUserOf, ReadUserLimits, ToolbusError, type WorkContext } from '#contracts';
import type { Queryable } from '#database';
import { readUsage } from './storage-usage';

/** A `storage_bytes` of a user, or else of the tenant. */
export interface StorageLimit {
  tenantId: string;
  user?: string;
  bytes: number;
}

@Injectable()
export class StorageLimits {
  constructor(
    private readonly bus: Bus,
    private readonly config: Config,
  ) {}

  /** The tenant's, and the user's if they have one. */
  async of(context: WorkContext): Promise<StorageLimit[]> {
    const { tenant_id } = context;
    const user = limitedUserOf(context);
    const ofUser = user === undefined ? {} : await this.bus.request(ReadUserLimits, { tenant_id, user });
    return [
      { tenantId: tenant_id, bytes: context.limits.storage_bytes ?? this.config.storageBytes },
      { tenantId: tenant_id, user, bytes: ofUser.storage_bytes },
    ].filter((limit): limit is StorageLimit => limit.bytes !== undefined);
  }
}

/** Throws `budget_exceeded` unless a file of this size fits. `isCounted` says that the sums include it already. */
export async function requireRoom(
  source: Queryable,
  limits: StorageLimit[],
  size: number | undefined,
  { isCounted = false } = {},
): Promise<void> {
  for (const limit of limits) {
    const { bytes } = await readUsage(source, limit.tenantId, limit.user);
    const used = isCounted ? bytes - (size ?? 0) : bytes;
    // Even an empty file needs room, or a limit of 0 would not keep files out.
    if (used + Math.max(size ?? 0, 1) > limit.bytes) throw noRoom(limit, used, size);
  }
}

/** It leaves out the user's id, as the text can reach a model and the log. */
function noRoom({ user, bytes }: StorageLimit, used: number, size: number | undefined): ToolbusError {
  const [whose, advice] =
    user === undefined ? ['The', 'ask the operator to raise it'] : ["This user's", 'raise it'];
  const file = size === undefined ? 'another file' : `a file of ${size} bytes`;
  return new ToolbusError(
    'budget_exceeded',
    `${whose} limit storage_bytes of ${bytes} has no room for ${file}, as ${used} are in use. Delete files, or ${advice}.`,
  );
}
