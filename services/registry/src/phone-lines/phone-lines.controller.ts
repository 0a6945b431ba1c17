import { Controller } from '@nestjs/common';
import { MessagePattern, Payload } from '@nestjs/microservices';
import { notFound, type PayloadOf, type ReplyOf, ResolvePhoneLine, ToolbusError } from '#contracts';
import { objectOf } from '#json';
import { fillStrictText, secretNamesIn } from '#placeholders';
import { flatten, Versions } from '../definitions/versions';
import { TENANT_CONTEXT_COLUMNS, tenantContextOf, type TenantContextRow } from '../plans/tenant-context';
import { RevisionCache } from '../resolving/revision-cache';
import { Vault } from '../secrets/vault';
import type { PhoneLineBody } from './phone-line-kind';

const TENANT_CONTEXT = `SELECT ${TENANT_CONTEXT_COLUMNS} FROM tenants t JOIN plans p ON p.name = t.plan WHERE t.id = $1`;

@Controller()
export class PhoneLinesController {
  constructor(
    private readonly cache: RevisionCache,
    private readonly vault: Vault,
  ) {}

  @MessagePattern(ResolvePhoneLine.subject)
  resolve(
    @Payload() { tenant_id, name }: PayloadOf<typeof ResolvePhoneLine>,
  ): Promise<ReplyOf<typeof ResolvePhoneLine>> {
    return this.cache.get(tenant_id, ['phone line', name], async (rows) => {
      const newest = await new Versions<PhoneLineBody>(rows, 'phone line').current(name);
      if (!newest) throw notFound('phone line', name);
      const reference = newest.body.auth_token;
      const secrets = objectOf([...(await this.vault.read(rows, secretNamesIn(reference)))]);
      // A bundle may bring a line before its token. Without one, no request can be verified.
      const unset = secretNamesIn(reference).find((secret) => !Object.hasOwn(secrets, secret));
      if (unset)
        throw new ToolbusError(
          'conflict',
          `The phone line "${name}" needs the secret "${unset}", which is not set.`,
        );
      const [tenant] = await rows.manager.query<[TenantContextRow]>(TENANT_CONTEXT, [tenant_id]);
      return {
        line: { ...flatten(newest), auth_token: fillStrictText(reference, { secrets }) },
        context: tenantContextOf(tenant_id, tenant),
      };
    });
  }
}
