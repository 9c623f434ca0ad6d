// @ts-check
// Takes the page to another project's hub.

import { ask, report } from "./forms.js";

/** The link's ticket is in its fragment, which no request or log gets to see. @param {string} id */
export async function switchTo(id) {
  const answer = await ask(`/ui/projects/${id}`, "POST");
  if (answer?.ok) location.assign(await answer.text());
  else if (answer) report(await answer.text(), true);
}
