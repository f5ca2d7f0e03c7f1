// Filters every list of the page and shows it a page at a time, so that thousands of rows stay quick.
"use strict";

const PAGE = 25;
const filter = document.getElementById("filter");

function textOf(item) {
  const parts = item.cells ? Array.from(item.cells) : [item];
  return parts.map((part) => part.textContent).join(" ").toLowerCase();
}

function pagedList(container) {
  const items = Array.from(container.children);
  const footer = document.createElement("p");
  const count = document.createElement("span");
  const more = document.createElement("button");
  let texts = null;
  let limit = PAGE;

  function draw() {
    const words = filter.value.toLowerCase().split(/\s+/).filter(Boolean);
    if (words.length) texts ??= items.map(textOf);
    let matches = 0;
    items.forEach((item, index) => {
      item.hidden = !words.every((word) => texts[index].includes(word)) || ++matches > limit;
    });
    const [shown, all] = [Math.min(matches, limit), matches].map((number) => number.toLocaleString("en"));
    count.textContent = matches ? `Showing ${shown} of ${all}` : words.length ? "Nothing matches" : "None";
    more.hidden = matches <= limit;
    footer.hidden = matches > 0 && more.hidden;
  }

  function showUpTo(number) {
    limit = number;
    draw();
  }

  footer.className = "muted pager";
  more.textContent = "Show more";
  more.addEventListener("click", () => showUpTo(limit * 4));
  filter.addEventListener("input", () => showUpTo(PAGE));
  footer.append(count, more);
  (container.closest(".scroll") ?? container).after(footer);
  draw();
  return { reveal: (item) => showUpTo(Math.max(limit, items.indexOf(item) + 1)) };
}

const lists = Array.from(document.querySelectorAll(".list"), pagedList);

// A link may lead to a finding that the filter or the paging hides.
function reveal(hash) {
  const target = document.getElementById(hash.slice(1));
  if (!target?.hidden) return;
  filter.value = "";
  lists.forEach((list) => list.reveal(target));
  target.scrollIntoView();
}

document.addEventListener("click", (event) => reveal(event.target.closest("a")?.hash ?? ""));
window.addEventListener("hashchange", () => reveal(location.hash));
reveal(location.hash);
filter.hidden = false;
