// Small comforts for pages that are plain links and forms. Each is switched on by a data attribute.

import "./drop.js";
import { on } from "./events.js";
import "./filters.js";
import "./palette.js";
import "./refresh.js";
import { clearRefusal, noAnswer, showRefusal } from "./refusals.js";
import "./rows.js";

/**
 * For a form that is one row of many: takes it from the new page, and keeps what is typed in the others.
 * @param {HTMLFormElement} form
 * @param {string} html
 * @returns {boolean} Whether the new page has it.
 */
function replaceRow(form, html) {
  if (form.dataset.row === undefined) return false;
  const page = new DOMParser().parseFromString(html, "text/html");
  const saved = [...page.forms].find((row) => row.dataset.row === form.dataset.row);
  if (!saved) return false;
  document.querySelector("[data-counts-rows]")?.replaceWith(page.querySelector("[data-counts-rows]") ?? "");
  saved.classList.add("just-saved");
  form.replaceWith(saved);
  saved.querySelector("button")?.focus();
  return true;
}

/**
 * Posts a form without leaving the page, so that a refusal keeps what was typed and says why in place.
 * @param {HTMLFormElement} form
 * @param {FormData} data
 * @param {HTMLElement | null} submitter
 */
function postInPlace(form, data, submitter) {
  // A page that is about to be replaced takes no more posts, which could be meant for the next one.
  if (document.querySelector("form[aria-busy]")) return;
  clearRefusal(form);
  form.setAttribute("aria-busy", "true");
  const request = new XMLHttpRequest();
  const bar = form.querySelector(".working progress");
  request.upload.onprogress = ({ loaded, total }) =>
    loaded < total ? bar?.setAttribute("value", String(loaded / total)) : bar?.removeAttribute("value");
  request.onerror = () => showRefusal(form, noAnswer, submitter);
  request.onload = () => {
    if (request.status < 400) {
      // The content policy lets no redirect of a form lead to another site.
      const onward = request.getResponseHeader("refresh")?.match(/^0; url=(.+)/)?.[1];
      if (onward) return location.assign(onward);
      if (replaceRow(form, request.responseText)) return;
      // Reloading keeps the reader's place on the page.
      const isSamePage = request.responseURL === location.href.split("#")[0];
      return isSamePage ? location.reload() : location.assign(request.responseURL);
    }
    const isOurs = request.getResponseHeader("content-type") === "application/json";
    const status = `${request.status} ${request.statusText}`;
    void showRefusal(form, isOurs ? JSON.parse(request.responseText).error : { message: status }, submitter);
    // Choosing a file is what sends these, so the same one must be choosable again.
    for (const input of form.querySelectorAll("input")) {
      if (input.matches("[type=file][data-autosubmit]")) input.value = "";
    }
  };
  request.open("POST", submitter?.getAttribute("formaction") ?? form.action);
  request.send(form.enctype === "multipart/form-data" ? data : query(data));
}

/**
 * @param {FormData} data
 * @returns {URLSearchParams}
 */
function query(data) {
  return new URLSearchParams([...data].map(([key, value]) => [key, String(value)]));
}

on("submit", "form", (form, event) => {
  const { submitter } = event;
  const data = new FormData(form, submitter);
  const posts = (submitter?.formMethod || form.method) === "post";
  const changed = [...form.querySelectorAll("[data-confirm-change]")].find((field) => field.value !== field.defaultValue);
  const question = submitter?.dataset.confirm ?? form.dataset.confirm ?? changed?.dataset.confirmChange;
  const ticks = submitter?.dataset.ticks;
  if (ticks && data.getAll("id").length !== Number(ticks)) {
    event.preventDefault();
    clearRefusal(form);
    void showRefusal(form, { message: submitter.title }, submitter);
  } else if (posts && form.dataset.previews === "outdated") {
    // What the page says will happen no longer fits its fields, so it is shown again first.
    event.preventDefault();
    location.assign(`${form.action}?${query(data)}`);
  } else if (question && !confirm(question)) {
    event.preventDefault();
  } else if ("inline" in form.dataset && posts) {
    event.preventDefault();
    postInPlace(form, data, submitter);
  } else if (form.role === "search") {
    // An address without the empty fields is one that people can read and share.
    event.preventDefault();
    location.assign(`${form.action}?${new URLSearchParams([...query(data)].filter(([, value]) => value))}`);
  }
});

on("input", ".just-saved", (form) => form.classList.remove("just-saved"));
on("input", "form[data-previews]", (form) => (form.dataset.previews = "outdated"));
on("change", "[data-autosubmit]", (control) => control.form.requestSubmit());

/** @param {HTMLFormElement} form */
function countSelected(form) {
  const count = form.querySelector("[data-selected-count]");
  const ticked = String(form.querySelectorAll("[name=id]:checked").length);
  if (count) count.textContent = form.querySelector("[name=all]:checked") ? count.getAttribute("data-total") : ticked;
}

on("change", ".selection", (form, { target }) => {
  if (target.matches("[data-select-all]")) {
    for (const box of form.querySelectorAll("[name=id]")) box.checked = target.checked;
  }
  countSelected(form);
});

on("click", "[data-copy]", async (button) => {
  const field = document.querySelector(button.dataset.copy);
  // Browsers offer the clipboard only over HTTPS or on loopback; elsewhere the text is at least selected.
  field.select();
  await navigator.clipboard?.writeText(field.value).then(() => (button.textContent = button.dataset.done));
});

on("click", "[data-print]", () => print());
// A browser prints only what is unfolded.
addEventListener("beforeprint", () => document.querySelectorAll("details.fold").forEach((fold) => fold.setAttribute("open", "")));

on("click", "[data-open]", (button) => document.querySelector(button.dataset.open).showModal());

// A click on a dialog's backdrop lands on the dialog itself.
on("click", "dialog", (dialog, { target, clientX, clientY }) => {
  const { left, right, top, bottom } = dialog.getBoundingClientRect();
  if (target === dialog && (clientX < left || clientX > right || clientY < top || clientY > bottom)) dialog.close();
});

on("click", "html", (_, { target }) => {
  for (const menu of document.querySelectorAll(".menu[open]")) if (!menu.contains(target)) menu.removeAttribute("open");
});

addEventListener("pageshow", () => {
  for (const form of document.forms) {
    form.removeAttribute("aria-busy");
    countSelected(form);
  }
});
