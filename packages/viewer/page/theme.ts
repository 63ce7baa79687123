import { useEffect, useState } from "preact/hooks";

export type Theme = "light" | "dark";

const prefersDark = matchMedia("(prefers-color-scheme: dark)");

/** The system's theme until the reader switches it. The styles and the charts read it off the root element. */
export function useTheme(): [theme: Theme, toggle: () => void] {
  const [theme, setTheme] = useState<Theme>(prefersDark.matches ? "dark" : "light");
  useEffect(() => {
    const follow = (): void => setTheme(prefersDark.matches ? "dark" : "light");
    prefersDark.addEventListener("change", follow);
    return () => prefersDark.removeEventListener("change", follow);
  }, []);
  // Set while rendering, because a chart reads the theme's colours before this component's effects run.
  document.documentElement.dataset.theme = theme;
  return [theme, () => setTheme((now) => (now === "dark" ? "light" : "dark"))];
}
