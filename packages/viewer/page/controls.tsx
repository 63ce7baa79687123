import type { JSX } from "preact";

const ICONS = {
  search: "M7 12A5 5 0 1 0 7 2a5 5 0 0 0 0 10Zm3.6-1.4L14 14",
  plus: "M8 3.5v9M3.5 8h9",
  minus: "M3.5 8h9",
  fit: "M2 3.5v9M14 3.5v9M4.5 8h7M6.5 6l-2 2 2 2M9.5 6l2 2-2 2",
  target: "M8 12.5a4.5 4.5 0 1 0 0-9 4.5 4.5 0 0 0 0 9ZM8 1.5v4M8 10.5v4M1.5 8h4M10.5 8h4",
  moon: "M13.5 9.5A5.8 5.8 0 1 1 6.5 2.5a5 5 0 0 0 7 7Z",
  sun: "M8 11a3 3 0 1 0 0-6 3 3 0 0 0 0 6ZM8 1v1.5M8 13.5V15M1 8h1.5M13.5 8H15M3 3l1 1M12 12l1 1M3 13l1-1M12 4l1-1",
  chevron: "m6 4 4 4-4 4",
  back: "m10 4-4 4 4 4",
  link: "m6.5 9.5 3-3M7.5 4.5l1-1a2.8 2.8 0 0 1 4 4l-1 1M8.5 11.5l-1 1a2.8 2.8 0 0 1-4-4l1-1",
  keyboard: "M1.5 4h13v8.5h-13ZM4.5 7h.1M8 7h.1M11.5 7h.1M5.5 10h5",
};

export function Icon({ name }: { name: keyof typeof ICONS }): JSX.Element {
  return (
    <svg class="icon" viewBox="0 0 16 16" aria-hidden="true">
      <path d={ICONS[name]} />
    </svg>
  );
}

interface IconButtonProps {
  icon: keyof typeof ICONS;
  label: string;
  shortcut: string;
  onClick(): void;
}

export function IconButton({ icon, label, shortcut, onClick }: IconButtonProps): JSX.Element {
  return (
    <button class="icon-button" aria-label={label} title={`${label} (${shortcut})`} onClick={onClick}>
      <Icon name={icon} />
    </button>
  );
}

interface DisclosureProps {
  open: boolean;
  label: string;
  onToggle(): void;
}

/** Opens a row. The keyboard has the arrows for that, so Tab passes it by. */
export function Disclosure({ open, label, onToggle }: DisclosureProps): JSX.Element {
  return (
    <button
      class="disclosure"
      tabIndex={-1}
      aria-expanded={open}
      aria-label={label}
      title={`${label} (→)`}
      onClick={onToggle}
      onDblClick={(event) => event.stopPropagation()}
    >
      <Icon name="chevron" />
    </button>
  );
}

interface TabsProps<Name extends string> {
  label: string;
  names: Name[];
  current: Name;
  badge?(name: Name): string;
  onPick(name: Name): void;
}

export function Tabs<Name extends string>({ label, names, current, badge, onPick }: TabsProps<Name>): JSX.Element {
  function pressKey(event: KeyboardEvent): void {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (!step) return;
    const index = (names.indexOf(current) + step + names.length) % names.length;
    onPick(names[index]);
    ((event.currentTarget as Element).children[index] as HTMLElement).focus();
  }
  return (
    <div class="tabs" role="tablist" aria-label={label} onKeyDown={pressKey}>
      {names.map((name) => (
        <button
          key={name}
          role="tab"
          aria-selected={name === current}
          tabIndex={name === current ? 0 : -1}
          onClick={() => onPick(name)}
        >
          {name} {badge && <small>{badge(name)}</small>}
        </button>
      ))}
    </div>
  );
}

interface SegmentsProps<Name extends string> {
  names: readonly Name[];
  current: Name;
  title?: string;
  onPick(name: Name): void;
}

export function Segments<Name extends string>({ names, current, title, onPick }: SegmentsProps<Name>): JSX.Element {
  return (
    <div class="segments" title={title}>
      {names.map((name) => (
        <button key={name} aria-pressed={name === current} onClick={() => onPick(name)}>
          {name}
        </button>
      ))}
    </div>
  );
}

interface FilterProps {
  label: string;
  all: string;
  options: string[];
  /** An index into `options`, or -1 for all. */
  value: number;
  onPick(value: number): void;
}

/** Shows nothing unless there is a choice to make. */
export function Filter({ label, all, options, value, onPick }: FilterProps): JSX.Element | null {
  if (options.length < 2) return null;
  return (
    <select aria-label={label} value={value} onChange={(event) => onPick(Number(event.currentTarget.value))}>
      {[all, ...options].map((option, index) => (
        <option key={index} value={index - 1}>
          {option}
        </option>
      ))}
    </select>
  );
}

interface DividerProps {
  orientation: "horizontal" | "vertical";
  /** How much of the parent lies before the divider. */
  percent: number;
  onMove(percent: number): void;
}

export function Divider({ orientation, percent, onMove }: DividerProps): JSX.Element {
  const move = (to: number): void => onMove(Math.max(12, Math.min(88, to)));
  return (
    <div
      class={`divider ${orientation}`}
      role="separator"
      tabIndex={0}
      aria-label="Resize the panes"
      aria-orientation={orientation}
      aria-valuenow={Math.round(percent)}
      onPointerDown={(event) => event.currentTarget.setPointerCapture(event.pointerId)}
      onPointerMove={({ currentTarget, pointerId, clientX, clientY }) => {
        if (!currentTarget.hasPointerCapture(pointerId)) return;
        const { left, top, width, height } = currentTarget.parentElement!.getBoundingClientRect();
        move(100 * (orientation === "vertical" ? (clientX - left) / width : (clientY - top) / height));
      }}
      onKeyDown={({ key }) => move(percent + ({ ArrowUp: -4, ArrowLeft: -4, ArrowDown: 4, ArrowRight: 4 }[key] ?? 0))}
    />
  );
}
