import { invalidField, ToolbusError } from '#contracts';
import { describeProblems, paceSchemaWork } from '#schema';
import { normaliseAsync } from '../definitions/normalise-async';
import { KINDS } from '../kinds';
import { type BatchItem, type CheckedItem, readItem } from './batch-item';

const MAX_LISTED_ERRORS = 20;

/** All the items of one name. */
export interface DefinitionHistory {
  older: CheckedItem[];
  newest: CheckedItem;
}

/** Runs every check that needs no other definition. The result is in the order of `KINDS`. */
export async function checkBatch(items: BatchItem[]): Promise<DefinitionHistory[]> {
  const errors: ToolbusError[] = [];
  const byName = new Map<string, CheckedItem[]>();
  for (const kind of KINDS) {
    for (const item of items.filter((each) => each.kind === kind.name)) {
      await paceSchemaWork();
      try {
        const { input, ...identity } = readItem(kind, item);
        const checked = { ...identity, body: await normaliseAsync(kind, input, identity.name) };
        const key = `${kind.name}:${checked.name}`;
        const others = byName.get(key) ?? [];
        checkIsDistinct(checked, others);
        byName.set(key, [...others, checked]);
      } catch (error) {
        if (!(error instanceof ToolbusError) || error.code === 'rate_limited') throw error;
        errors.push(locate(error, item.field));
        if (errors.length === MAX_LISTED_ERRORS) throw joined(errors);
      }
    }
  }
  if (errors.length > 0) throw joined(errors);
  return [...byName.values()].map((versions) => {
    const [newest, ...older] = versions.sort((a, b) => b.version! - a.version!);
    return { newest: newest!, older: older.reverse() };
  });
}

function checkIsDistinct({ name, version }: CheckedItem, others: CheckedItem[]): void {
  const twin = others.find((other) => !version || !other.version || other.version === version);
  if (twin) throw invalidField('name', `is "${name}", as is that of ${twin.field}; keep one of them`);
}

function joined(errors: ToolbusError[]): ToolbusError {
  return new ToolbusError(errors[0]!.code, errors.map(({ message }) => message).join(' '), {
    errors: errors.flatMap(({ extras }) => extras.errors ?? []),
  });
}

/** The refusal of one definition, with its fields as paths into the request that holds it. */
function locate(error: ToolbusError, at: string): ToolbusError {
  if (!error.extras.errors) {
    const errors = [{ field: at, message: error.message }];
    return new ToolbusError(error.code, `${at}: ${error.message}`, { errors });
  }
  const errors = error.extras.errors.map(({ field, message }) => ({
    field: field === '' || field.startsWith('[') ? at + field : `${at}.${field}`,
    message,
  }));
  return new ToolbusError(error.code, describeProblems(errors), { errors });
}

export async function locating<T>(at: string, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    throw error instanceof ToolbusError && error.code !== 'unavailable' ? locate(error, at) : error;
  }
}
