import { type ReactNode, useEffect, useRef } from 'react';
import { Link, NavLink, Outlet, useLocation, useNavigation } from 'react-router';
import { NavToggle } from '../kit';
import { useReach, useSession } from '../session/session';
import { ActorButton } from './actor-button';
import { HeldNotice } from './held-notice';
import logo from './logo.svg';
import { navigationFor } from './navigation';
import { SignOut } from './sign-out';
import { ThemeSwitch } from './theme-switch';

export function Shell(): ReactNode {
  const session = useSession();
  const navigation = navigationFor(session.holder, useReach());
  const main = useRef<HTMLElement>(null);
  const { pathname } = useLocation();
  const isNavigating = useNavigation().state !== 'idle';
  const shownPath = useRef(pathname);

  useEffect(() => {
    if (shownPath.current === pathname) return;
    shownPath.current = pathname;
    main.current?.scrollTo(0, 0);
    // As after a page load, unless the new page has placed the focus itself.
    if (!main.current?.contains(document.activeElement)) main.current?.focus();
  }, [pathname]);

  const tenant = session.holder === 'tenant' ? session.account.tenant : undefined;
  return (
    <div className="shell">
      <a
        className="skip-link"
        href="#content"
        onClick={(event) => {
          event.preventDefault();
          main.current?.focus();
        }}
      >
        Skip to content
      </a>
      <header className="sidebar">
        <Link to="/" className="brand">
          <img src={logo} alt="" width={24} height={24} />
          <span className="sidebar-text">Toolbus</span>
        </Link>
        <NavToggle />
        <nav aria-label="Main">
          {navigation.map(({ title = '', links }) => (
            <div key={title} className="nav-group">
              {title && <p className="nav-title sidebar-text">{title}</p>}
              {links.map(({ to, label, icon: Icon }) => (
                <NavLink key={to} to={to} className="nav-link">
                  <Icon />
                  <span className="sidebar-text">{label}</span>
                </NavLink>
              ))}
            </div>
          ))}
        </nav>
        <div className="sidebar-foot">
          <div className="sidebar-text">
            <p className="truncate strong" title={tenant?.name}>
              {tenant?.name ?? 'Operator'}
            </p>
            <p className="muted small sentence">{tenant ? `${tenant.plan} plan` : 'All tenants'}</p>
          </div>
          <ActorButton />
          <div className="row between">
            <ThemeSwitch />
            <SignOut />
          </div>
        </div>
      </header>
      <main id="content" ref={main} tabIndex={-1} className="content" aria-busy={isNavigating}>
        <Outlet />
        <HeldNotice />
      </main>
    </div>
  );
}
