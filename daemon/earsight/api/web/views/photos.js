// The photos that were taken with the glasses.

import { blob, call, request } from "../core/api.js";
import { $, button, h, oneAtATime, picture } from "../core/dom.js";
import { confirmErasing } from "../core/forms.js";
import { listing, refreshWhileVisible } from "../core/router.js";
import { when } from "../core/time.js";

function card({ id, at, file }) {
  const [path, about] = [`/v1/photos/${id}`, `Photo, ${when(at)}`];
  const erase = () =>
    confirmErasing("Erase this photo?", "It goes for good.", () => call("DELETE", path));
  async function download() {
    const href = URL.createObjectURL(await blob(path));
    h("a", { href, download: file.split("/").at(-1) }).click();
    URL.revokeObjectURL(href);
  }
  const entry = h(
    "article.entry",
    h("small", when(at)),
    h(
      "div.buttons",
      button("Download", download, { about }),
      button("Erase", erase, { about, kind: "danger" }),
    ),
  );
  blob(path).then(
    (data) => entry.lastChild.before(picture(data, about)),
    () => {},
  );
  return entry;
}

$("new-photo").onclick = oneAtATime(async () =>
  (await request("POST", "/v1/photos")).body.cancel(),
);

const show = listing($("photos"), card);
refreshWhileVisible($("photos"), "tool changed", () =>
  show("/v1/photos?limit=3", "No photos yet."),
);
