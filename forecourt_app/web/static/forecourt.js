// Conveniences only: every page works without this file.

// Offer the models of the chosen make, and the trims of the chosen model.
for (const form of document.querySelectorAll("form[data-names]")) {
  let asked = 0;
  const offer = async () => {
    const turn = ++asked;
    const [market, make, model] = ["market", "make", "model"].map((name) => form.elements[name].value);
    const answer = await fetch(`${location.origin}/api/names?${new URLSearchParams({ market, make, model })}`);
    const names = answer.ok ? await answer.json() : null;
    if (!names || turn !== asked) return;
    for (const kind of ["models", "trims"]) {
      document.getElementById(kind)?.replaceChildren(...names[kind].map((name) => new Option(name)));
    }
  };
  form.elements.make.addEventListener("input", offer);
  form.elements.model.addEventListener("change", offer);
}

// Keep empty fields out of a result's address.
for (const form of document.querySelectorAll("form[method=get]")) {
  form.addEventListener("formdata", ({ formData }) => {
    for (const [name, value] of [...formData]) if (value === "") formData.delete(name);
  });
}

for (const select of document.querySelectorAll("select[data-submits]")) {
  select.addEventListener("change", () => select.form.requestSubmit());
}

for (const input of document.querySelectorAll("input[data-megabytes]")) {
  input.addEventListener("change", () => {
    const limit = input.dataset.megabytes;
    const size = [...input.files].reduce((sum, file) => sum + file.size, 0);
    input.setCustomValidity(size > limit * 2 ** 20 ? `The limit is ${limit} MB.` : "");
  });
}

// A copied page has its links and struck-out prices only as markup. That is sent as a string, and never parsed here.
for (const box of document.querySelectorAll("textarea[data-paste]")) {
  let copied = "";
  box.addEventListener("paste", ({ clipboardData }) => {
    const replacesAll = box.selectionEnd - box.selectionStart === box.value.length;
    copied = replacesAll ? clipboardData.getData("text/html") : "";
  });
  // Once the text is edited, the markup no longer says the same.
  box.addEventListener("input", () => ([box.form.elements.markup.value, copied] = [copied, ""]));
}

for (const form of document.querySelectorAll("form[data-drop]")) {
  form.addEventListener("dragover", (event) => event.preventDefault());
  form.addEventListener("drop", (event) => {
    event.preventDefault();
    form.elements.files.files = event.dataTransfer.files;
    form.elements.files.dispatchEvent(new Event("change"));
    form.requestSubmit();
  });
}

// A preview shows each correction at once, and comes back to the column that was corrected.
for (const form of document.querySelectorAll("form[data-rereads]")) {
  form.addEventListener("change", ({ target }) => {
    if (!target.matches("select") || !form.checkValidity()) return;
    const reread = form.querySelector("[value=read]");
    reread.formAction = `${form.action.split("#")[0]}#${target.id}`;
    form.requestSubmit(reread);
  });
}

// On a phone the results come first, and the filters are a tap away.
for (const details of document.querySelectorAll("details[data-wide]")) {
  details.open = matchMedia("(min-width: 56rem)").matches;
}

// The shortlist is gathered from page to page, and kept in this browser alone.
const picked = document.querySelector("[data-picked]");
if (picked) {
  const name = `shortlist ${picked.dataset.picked}`;
  const [compare, clear] = picked.children;
  const stored = () => JSON.parse(localStorage.getItem(name) ?? "[]");
  const buttons = document.querySelectorAll("[data-pick]");
  const show = (keys) => {
    localStorage.setItem(name, JSON.stringify(keys));
    for (const button of buttons) button.textContent = keys.includes(button.dataset.pick) ? "✓ Shortlisted" : "Shortlist";
    compare.search = new URLSearchParams({ market: picked.dataset.picked, cars: keys.join("\n") });
    compare.textContent = `Compare ${keys.length} ${keys.length === 1 ? "car" : "cars"}`;
    picked.hidden = !keys.length || compare.href === location.href;
  };
  for (const button of buttons) {
    button.addEventListener("click", (event) => {
      event.preventDefault();
      const [keys, key] = [stored(), button.dataset.pick];
      show(keys.includes(key) ? keys.filter((other) => other !== key) : [...keys, key]);
    });
  }
  clear.addEventListener("click", () => show([]));
  // This also fires when the Back button brings a page out of the browser's cache.
  addEventListener("pageshow", () => show(stored()));
}

// While a job runs, look again now and then, but never under someone who is typing.
if (document.querySelector("[data-running]")) {
  let edited = false;
  document.addEventListener("input", () => (edited = true));
  setInterval(() => edited || location.reload(), 4000);
}
