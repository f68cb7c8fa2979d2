// Parts of a page, as the server draws them.

export async function fragments(url) {
  const answer = await fetch(url);
  if (answer.redirected) location.reload(); // signed out
  if (!answer.ok || answer.redirected) throw new Error(answer.statusText);
  return [...new DOMParser().parseFromString(await answer.text(), "text/html").body.children];
}

export const pause = (seconds) => new Promise((resolve) => setTimeout(resolve, 1000 * seconds));
