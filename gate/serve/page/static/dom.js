// Every word reaches the page through these, as a text node. The page's security policy refuses markup in a string.

export const $ = (id) => document.getElementById(id);

/** `element("p.quiet", "text", child)`. A child that is null or false is left out. */
export function element(description, ...children) {
  const [tag, ...classes] = description.split(".");
  const made = document.createElement(tag);
  made.classList.add(...classes);
  made.append(...children.filter((child) => child !== null && child !== false));
  return made;
}

/** A screen reader repeats a live region whenever it is written, so only a change is. */
export function say(id, text) {
  if ($(id).textContent !== text) $(id).textContent = text;
}

export const counted = (number, one, many = `${one}s`) => `${number.toLocaleString("en")} ${number === 1 ? one : many}`;
