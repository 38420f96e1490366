// Small comforts for pages that are plain links and forms. Each is switched on by a data attribute.

const offline = document.documentElement.lang.startsWith("zh")
  ? "无法连接服务器，请重试。"
  : "The server did not answer. Try again.";

/**
 * Calls `handler` for events on elements that match, whenever they were added.
 * @param {string} type
 * @param {string} selector
 * @param {(element: any, event: any) => void} handler
 */
function on(type, selector, handler) {
  document.addEventListener(type, (event) => {
    const element = event.target instanceof Element && event.target.closest(selector);
    if (element) handler(element, event);
  });
}

/**
 * @param {HTMLFormElement} form
 * @param {string} message
 */
function complain(form, message) {
  form.removeAttribute("aria-busy");
  const notice = Object.assign(document.createElement("p"), {
    className: "notice trouble lines",
    role: "alert",
    textContent: message,
  });
  (form.querySelector(".selected") ?? form).append(notice);
}

/**
 * Posts a form without leaving the page, so that a refusal keeps what was typed and says why in place.
 * @param {HTMLFormElement} form
 * @param {FormData} data
 */
function postInPlace(form, data) {
  // A page that is about to be replaced takes no more posts, which could be meant for the next one.
  if (document.querySelector("form[aria-busy]")) return;
  form.querySelector(".trouble")?.remove();
  form.setAttribute("aria-busy", "true");
  const request = new XMLHttpRequest();
  const bar = form.querySelector(".working progress");
  request.upload.onprogress = ({ loaded, total }) =>
    loaded < total ? bar?.setAttribute("value", String(loaded / total)) : bar?.removeAttribute("value");
  request.onerror = () => complain(form, offline);
  request.onload = () => {
    // Reloading keeps the reader's place on the page.
    if (request.status < 400) return request.responseURL === location.href.split("#")[0] ? location.reload() : location.assign(request.responseURL);
    const isOurs = request.getResponseHeader("content-type") === "application/json";
    complain(form, isOurs ? JSON.parse(request.responseText).error.message : `${request.status} ${request.statusText}`);
    if (form.enctype === "multipart/form-data") {
      for (const input of form.querySelectorAll("input")) if (input.type === "file") input.value = "";
    }
  };
  request.open("POST", form.action);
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
  const data = new FormData(form, event.submitter);
  if (form.dataset.confirm && !confirm(form.dataset.confirm)) {
    event.preventDefault();
  } else if ("inline" in form.dataset && event.submitter?.formMethod !== "get") {
    event.preventDefault();
    postInPlace(form, data);
  } else if (form.role === "search") {
    // An address without the empty fields is one that people can read and share.
    event.preventDefault();
    location.assign(`${form.action}?${new URLSearchParams([...query(data)].filter(([, value]) => value))}`);
  }
});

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

on("click", "[data-open]", (button) => document.querySelector(button.dataset.open).showModal());

// A click on a dialog's backdrop lands on the dialog itself.
on("click", "dialog", (dialog, { target, clientX, clientY }) => {
  const { left, right, top, bottom } = dialog.getBoundingClientRect();
  if (target === dialog && (clientX < left || clientX > right || clientY < top || clientY > bottom)) dialog.close();
});

on("click", "html", (_, { target }) => {
  for (const menu of document.querySelectorAll(".menu[open]")) if (!menu.contains(target)) menu.removeAttribute("open");
});

on("dragenter", ".drop", (zone) => zone.classList.add("over"));
for (const type of ["dragleave", "drop"]) on(type, ".drop", (zone) => zone.classList.remove("over"));

addEventListener("pageshow", () => {
  for (const form of document.forms) {
    form.removeAttribute("aria-busy");
    countSelected(form);
  }
});

const clock = new Intl.DateTimeFormat(document.documentElement.lang, { dateStyle: "medium", timeStyle: "short" });
for (const time of document.querySelectorAll("time")) time.textContent = clock.format(new Date(time.dateTime));

export {};
