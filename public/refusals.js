// Says in a form why its post was refused. What was typed stays.

/** @typedef {{ message: string, kind?: string, field?: string, seen?: unknown }} Refusal */
/** @typedef {HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement} Control */

const isChinese = document.documentElement.lang.startsWith("zh");
const words = isChinese
  ? {
      offline: "无法连接服务器，请重试。",
      columns: ["字段", "已保存的", "你的"],
      mine: "保留我的",
      theirs: "放弃我的",
      nothing: "（空）",
      on: "已勾选",
    }
  : {
      offline: "The server did not answer. Try again.",
      columns: ["Field", "Saved", "Yours"],
      mine: "Keep mine",
      theirs: "Drop mine",
      nothing: "(nothing)",
      on: "Ticked",
    };

/** @type {Refusal} */
export const noAnswer = { message: words.offline };

/**
 * @param {string} tag
 * @param {object} properties
 * @param {(Node | string)[]} children
 */
function element(tag, properties, children = []) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/**
 * @param {HTMLFormElement} form
 * @returns {Control[]}
 */
function controls(form) {
  return [...form.querySelectorAll("input, select, textarea")]
    .filter((control) => control.matches("[name]:not([type=hidden])"))
    .map((control) => /** @type {Control} */ (control));
}

/** @param {Control} control */
function labelOf(control) {
  const label = /** @type {Element | undefined} */ (control.closest("label")?.cloneNode(true));
  for (const inner of label?.querySelectorAll("input, select, textarea") ?? []) inner.remove();
  return label?.textContent?.trim() || control.ariaLabel || control.name;
}

/**
 * What a control shows now, or showed when its page was loaded.
 * @param {Control} control
 * @param {"now" | "at first"} when
 */
function shown(control, when) {
  if (control instanceof HTMLSelectElement) {
    const options = [...control.options];
    const chosen = options.find((option) => (when === "now" ? option.selected : option.defaultSelected));
    return (chosen ?? options[0])?.text ?? "";
  }
  if (control instanceof HTMLInputElement && control.type === "checkbox") {
    return (when === "now" ? control.checked : control.defaultChecked) ? words.on : "";
  }
  return when === "now" ? control.value : control.defaultValue;
}

/**
 * The form's address and what its hidden fields are about, which tell it from the page's others.
 * @param {HTMLFormElement} form
 */
function identity(form) {
  const hidden = [...form.querySelectorAll("[type=hidden]:not([name=seen], [name=back])")];
  const names = new Set(controls(form).map((control) => control.name));
  return JSON.stringify([form.getAttribute("action"), hidden.map((field) => field.getAttribute("value")), [...names]]);
}

/**
 * The fields that were changed both here and on the server, each with its twin in the page as it is now.
 * @param {HTMLFormElement} form
 * @returns {Promise<{ control: Control, saved: Control }[]>}
 */
async function clashes(form) {
  const page = new DOMParser().parseFromString(await (await fetch(location.href)).text(), "text/html");
  const twin = [...page.forms].find((other) => identity(other) === identity(form));
  const [own, saved] = [controls(form), twin ? controls(twin) : []];
  const pairs = saved.length === own.length ? own.map((control, place) => ({ control, saved: saved[place] })) : [];
  return pairs.filter(({ control, saved }) => {
    const versions = new Set([shown(control, "at first"), shown(control, "now"), shown(saved, "now")]);
    return versions.size === 3;
  });
}

/**
 * @param {"th" | "td"} tag
 * @param {string[]} texts
 */
function row(tag, texts) {
  const cells = texts.map((text) => element(tag, { className: "lines" }, [text]));
  return element("tr", {}, cells);
}

/**
 * @param {HTMLFormElement} form
 * @param {Refusal} refusal
 * @param {HTMLElement | null} submitter
 */
async function bothVersions(form, refusal, submitter) {
  const pairs = await clashes(form).catch(() => []);
  const rows = pairs.map(({ control, saved }) => {
    const versions = [saved, control].map((each) => shown(each, "now") || words.nothing);
    return row("td", [labelOf(control), ...versions]);
  });
  const keepMine = () => {
    form.querySelector("[name=seen]")?.setAttribute("value", JSON.stringify(refusal.seen));
    form.requestSubmit(submitter);
  };
  const dropMine = () => {
    // Changes to other fields are still saved. Should one of those clash too, that is shown next.
    for (const { control, saved } of pairs) control.value = saved.value;
    if (pairs.length) return form.requestSubmit(submitter);
    // Otherwise the browser may fill in again what was typed.
    form.reset();
    location.reload();
  };
  return [
    element("p", { className: "lines" }, [rows.length ? refusal.message.split("\n")[0] : refusal.message]),
    ...(rows.length ? [element("table", { className: "versions" }, [row("th", words.columns), ...rows])] : []),
    element("div", { className: "row" }, [
      element("button", { type: "button", onclick: keepMine }, [words.mine]),
      element("button", { type: "button", onclick: dropMine }, [words.theirs]),
    ]),
  ];
}

/** @param {HTMLFormElement} form */
export function clearRefusal(form) {
  form.querySelector(".trouble")?.remove();
  for (const control of form.querySelectorAll("[aria-invalid]")) control.removeAttribute("aria-invalid");
}

/**
 * @param {HTMLFormElement} form
 * @param {Refusal} refusal
 * @param {HTMLElement | null} submitter
 */
export async function showRefusal(form, refusal, submitter) {
  let { message } = refusal;
  const named = controls(form).filter((control) => control.name === refusal.field);
  const wrong = named.find((control) => !control.value) ?? named[0];
  if (wrong) {
    const [quoted, label] = [`“${wrong.name}”`, labelOf(wrong)];
    const colon = isChinese ? "：" : ": ";
    message = message.includes(quoted) ? message.split(quoted).join(`“${label}”`) : `${label}${colon}${message}`;
    wrong.setAttribute("aria-invalid", "true");
    wrong.focus();
  }
  const canOverrule = "seen" in refusal && form.querySelector("[name=seen]");
  const content = canOverrule
    ? await bothVersions(form, refusal, submitter)
    : [element("p", { className: "lines" }, [message])];
  form.removeAttribute("aria-busy");
  const notice = element("div", { className: "notice trouble", role: "alert" }, content);
  (form.querySelector(".selected") ?? form).append(notice);
  notice.scrollIntoView({ block: "nearest" });
}
