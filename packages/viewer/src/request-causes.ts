import { causeOf, type Profile, routeName, stallRows, tellingRequests } from "@tickflame/profile";
import type { RequestCause } from "./page-data.ts";

/** By kept request. They are in the words of `report --requests`. */
export function listCauses(profile: Profile): RequestCause[] {
  if (!profile.requests) return [];
  const { routes, kept } = profile.requests;
  const stalls = stallRows(profile);
  const telling = new Set(
    routes.flatMap((route) => tellingRequests(profile, route, stalls)).map(({ request }) => request),
  );
  const typical = new Map(kept.filter((each) => each.typical).map((each) => [routeName(each), each]));
  return kept.map((request) => {
    const { text, wait, stall } = causeOf(profile, request, stalls, typical.get(routeName(request)));
    return { text, wait, stall, isTelling: telling.has(request) };
  });
}
