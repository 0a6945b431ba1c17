import { Activity, Bot, Building2, ChartColumn, House, MessagesSquare } from 'lucide-react';
import { type LucideIcon, Plug, ScrollText, Settings, Users, Workflow, Wrench } from 'lucide-react';
import type { Session } from '../session/session';

interface LinkGroup {
  title?: string;
  links: { to: string; label: string; icon: LucideIcon }[];
}

export const NAVIGATION: Record<Session['holder'], LinkGroup[]> = {
  tenant: [
    { links: [{ to: '/', label: 'Home', icon: House }] },
    {
      title: 'Build',
      links: [
        { to: '/tools', label: 'Tools', icon: Wrench },
        { to: '/agents', label: 'Agents', icon: Bot },
        { to: '/workflows', label: 'Workflows', icon: Workflow },
        { to: '/connectors', label: 'Connectors', icon: Plug },
      ],
    },
    {
      title: 'Run',
      links: [
        { to: '/playground', label: 'Playground', icon: MessagesSquare },
        { to: '/activity', label: 'Activity', icon: Activity },
      ],
    },
    {
      title: 'Manage',
      links: [
        { to: '/users', label: 'Users', icon: Users },
        { to: '/usage', label: 'Usage', icon: ChartColumn },
        { to: '/audit', label: 'Audit', icon: ScrollText },
        { to: '/settings', label: 'Settings', icon: Settings },
      ],
    },
  ],
  operator: [{ links: [{ to: '/tenants', label: 'Tenants', icon: Building2 }] }],
};
