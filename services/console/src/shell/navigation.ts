import { Activity, Bot, Building2, ChartColumn, FlaskConical, House, MessagesSquare } from 'lucide-react';
import {
  CalendarClock,
  type LucideIcon,
  Plug,
  ScrollText,
  Settings,
  TrendingUp,
  Users,
  Workflow,
  Wrench,
} from 'lucide-react';
import type { Reach, Session } from '../session/session';

interface LinkGroup {
  title?: string;
  /** A link with `needs` shows only to a key that has one of them. */
  links: { to: string; label: string; icon: LucideIcon; needs?: (keyof Reach)[] }[];
}

const NAVIGATION: Record<Session['holder'], LinkGroup[]> = {
  tenant: [
    { links: [{ to: '/', label: 'Home', icon: House }] },
    {
      title: 'Build',
      links: [
        { to: '/tools', label: 'Tools', icon: Wrench },
        { to: '/agents', label: 'Agents', icon: Bot },
        { to: '/workflows', label: 'Workflows', icon: Workflow, needs: ['workflows'] },
        { to: '/schedules', label: 'Schedules', icon: CalendarClock, needs: ['wholeTenant'] },
        { to: '/connectors', label: 'Connectors', icon: Plug, needs: ['wholeTenant'] },
        { to: '/suites', label: 'Tests', icon: FlaskConical, needs: ['wholeTenant'] },
      ],
    },
    {
      title: 'Run',
      links: [
        { to: '/playground', label: 'Playground', icon: MessagesSquare },
        { to: '/activity', label: 'Activity', icon: Activity },
        { to: '/insights', label: 'Insights', icon: TrendingUp, needs: ['wholeTenant'] },
      ],
    },
    {
      title: 'Manage',
      links: [
        { to: '/users', label: 'Users', icon: Users, needs: ['wholeTenant', 'user'] },
        { to: '/usage', label: 'Usage', icon: ChartColumn, needs: ['wholeTenant'] },
        { to: '/audit', label: 'Audit', icon: ScrollText, needs: ['wholeTenant'] },
        { to: '/settings', label: 'Settings', icon: Settings, needs: ['wholeTenant'] },
      ],
    },
  ],
  operator: [{ links: [{ to: '/tenants', label: 'Tenants', icon: Building2 }] }],
};

export function navigationFor(holder: Session['holder'], reach: Reach): LinkGroup[] {
  return NAVIGATION[holder]
    .map(({ title, links }) => ({
      title,
      links: links.filter(({ needs }) => needs?.some((need) => reach[need]) ?? true),
    }))
    .filter(({ links }) => links.length > 0);
}
