import { type Static, Type } from '@sinclair/typebox';
import { TenantLimits } from '../caller';
import { defineOperation } from '../operation';
import { Closed, Ignored, Page, pageQuery, UserId } from '../shapes';

export const ByUserId = Closed({ id: UserId });

export const User = Type.Object(
  {
    id: UserId,
    /** Each takes the place of the default of the same name. The tenant's own limits hold as well. */
    limits: TenantLimits,
    erasing: Type.Optional(Type.Boolean({ description: 'An erasure has begun and not yet finished' })),
  },
  { title: 'User' },
);
export type User = Static<typeof User>;

export const UserDefaults = Type.Object({ limits: TenantLimits }, { title: 'UserDefaults' });
export type UserDefaults = Static<typeof UserDefaults>;

const reading = { method: 'GET', owner: 'registry', access: ['define', 'read'] } as const;
const changing = { owner: 'registry', access: ['define'] } as const;
const oneUser = { path: '/v1/users/{id}', params: ByUserId };

export const ListUsers = defineOperation({
  ...reading,
  id: 'users.list',
  summary: 'List the users who have work, usage, limits or connections, by id',
  path: '/v1/users',
  query: Closed({
    ...pageQuery,
    // It holds a user's id.
    cursor: Type.Optional(Type.String({ ...pageQuery.cursor, maxLength: 2048 })),
    prefix: Type.Optional(
      Type.String({ ...UserId, description: '1 to 200 printable characters, with which the ids start' }),
    ),
  }),
  response: Page(User),
});

export const GetUser = defineOperation({
  ...reading,
  ...oneUser,
  id: 'users.get',
  summary: "Read a user's own limits. Every id is a user, with nothing to create first",
  response: User,
});

export const SaveUser = defineOperation({
  ...changing,
  ...oneUser,
  id: 'users.save',
  summary: "Replace a user's own limits",
  method: 'PUT',
  body: Closed({ limits: TenantLimits, id: Ignored, erasing: Ignored }),
  response: User,
});

export const DeleteUser = defineOperation({
  ...changing,
  ...oneUser,
  id: 'users.delete',
  summary: "Cancel and erase all that is a user's. 202 says that the erasure is recorded and still goes on",
  method: 'DELETE',
  statuses: [204, 202],
});

export const GetUserDefaults = defineOperation({
  ...reading,
  id: 'user_defaults.get',
  summary: 'Read the limits that hold for each user who has no others',
  path: '/v1/user-defaults',
  response: UserDefaults,
});

export const SaveUserDefaults = defineOperation({
  ...changing,
  id: 'user_defaults.save',
  summary: 'Replace the limits that hold for each user who has no others',
  method: 'PUT',
  path: '/v1/user-defaults',
  body: Closed({ limits: TenantLimits }),
  response: UserDefaults,
});
