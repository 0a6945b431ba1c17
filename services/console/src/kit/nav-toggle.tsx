import { Menu, X } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { useLocation } from 'react-router';
import { IconButton } from './button';

/** On a phone, shows the sidebar that holds it until a link has been followed. */
export function NavToggle(): ReactNode {
  const location = useLocation();
  const [openedAt, setOpenedAt] = useState<typeof location>();
  const isOpen = openedAt === location;
  return (
    <IconButton
      className="nav-toggle"
      label="Menu"
      icon={isOpen ? X : Menu}
      aria-expanded={isOpen}
      onClick={() => setOpenedAt(isOpen ? undefined : location)}
    />
  );
}
