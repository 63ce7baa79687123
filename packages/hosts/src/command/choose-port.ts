// Which of a program's ports the load is for.
import type { Listener } from "../node/port-protocol.ts";

export type PortListener = Listener & { port: number };

const USUAL_PORTS = [80, 443, 3000, 4000, 5000, 5173, 8000, 8080, 8443];
/** Prometheus and its exporters, OpenTelemetry's exporter, LiveReload and Vite's hot reloading. */
const SIDE_PORTS = [9090, 9091, 9100, 9102, 9464, 35_729, 24_678];

/** Whether a port that suits better may be yet to open. */
export function isDoubtful({ port, scheme }: PortListener, environmentPort: number): boolean {
  return environmentPort > 0 ? port !== environmentPort : scheme === "tcp" || SIDE_PORTS.includes(port);
}

/**
 * Of equals it takes the last, because a program opens its side doors as it starts, and its own when it is ready.
 *
 * @param listeners The oldest first.
 * @param environmentPort The `PORT` that the program was given, or NaN.
 */
export function choosePort(listeners: PortListener[], environmentPort: number): PortListener | undefined {
  const rank = ({ port, scheme }: PortListener): number =>
    8 * Number(port === environmentPort) +
    4 * Number(scheme !== "tcp") +
    2 * Number(!SIDE_PORTS.includes(port)) +
    Number(USUAL_PORTS.includes(port));
  return listeners.toSorted((a, b) => rank(a) - rank(b)).at(-1);
}

/** One that reaches it from this machine. */
export function urlOf({ scheme, address, port }: PortListener): string {
  const host = address === "::" || address === "0.0.0.0" ? "localhost" : address;
  return `${scheme}://${host.includes(":") ? `[${host}]` : host}:${port}`;
}
