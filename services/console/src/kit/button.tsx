import { clsx } from 'clsx';
import { ExternalLink, LoaderCircle, type LucideIcon } from 'lucide-react';
import type { ComponentProps, ReactNode } from 'react';
import { Link, type LinkProps } from 'react-router';

interface Look {
  variant?: 'primary' | 'secondary' | 'ghost' | 'danger';
  size?: 'normal' | 'small';
  icon?: LucideIcon;
}

type ButtonProps = ComponentProps<'button'> & Look & { busy?: boolean };

/**
 * While `busy` it ignores presses but keeps the focus, which `disabled` would drop. One that can be busy also takes
 * a double click as one press, since its action may have ended between the two.
 */
export function Button({
  variant = 'secondary',
  size = 'normal',
  icon: Icon,
  busy,
  className,
  onClick,
  children,
  ...rest
}: ButtonProps): ReactNode {
  return (
    <button
      type="button"
      className={clsx('button', `button-${variant}`, `button-${size}`, className)}
      aria-disabled={busy || undefined}
      onClick={(event) =>
        busy || (busy === false && event.detail > 1) ? event.preventDefault() : onClick?.(event)
      }
      {...rest}
    >
      {busy ? <LoaderCircle className="spin" /> : Icon && <Icon />}
      {children}
    </button>
  );
}

export function IconButton({
  label,
  className,
  ...rest
}: Omit<ButtonProps, 'children'> & { label: string; icon: LucideIcon }): ReactNode {
  return (
    <Button
      variant="ghost"
      className={clsx('button-icon', className)}
      aria-label={label}
      title={label}
      {...rest}
    />
  );
}

export function ButtonLink({
  variant = 'secondary',
  size = 'normal',
  icon: Icon,
  className,
  children,
  ...rest
}: LinkProps & Look): ReactNode {
  return (
    <Link className={clsx('button', `button-${variant}`, `button-${size}`, className)} {...rest}>
      {Icon && <Icon />}
      {children}
    </Link>
  );
}

/** Opens a page that is not the console's in a new tab. */
export function ExternalButtonLink({
  href,
  size = 'normal',
  children,
}: Pick<Look, 'size'> & { href: string; children: ReactNode }): ReactNode {
  return (
    <a
      className={clsx('button button-primary', `button-${size}`)}
      href={href}
      target="_blank"
      rel="noreferrer"
    >
      <ExternalLink />
      {children}
    </a>
  );
}
