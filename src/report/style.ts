const THEME = `
:root { color-scheme: light dark; --page: #f6f6f3; --card: #fff; --sunk: #f8f8f6; --line: #e2e2dd; --ink: #1c1e22;
  --quiet: #646972; --good: #17703c; --bad: #bb2a2a; --warn: #8a5700; --hot: #b04708;
  --a0: #2f5fd8; --a1: #9440c4; --a2: #0a7b83; --a3: #bd3a79;
  --mono: ui-monospace, "SF Mono", "Cascadia Mono", Menlo, Consolas, "DejaVu Sans Mono", monospace }
@media (prefers-color-scheme: dark) {
  :root { --page: #101216; --card: #191c22; --sunk: #14171c; --line: #2c313a; --ink: #e5e7eb;
    --quiet: #9aa2ae; --good: #62cf8c; --bad: #ff8a84; --warn: #e8bb5c; --hot: #ffa366;
    --a0: #82a8ff; --a1: #d29bf5; --a2: #5bd0d6; --a3: #f793c2 }
}
.agent-0 { --agent: var(--a0) } .agent-1 { --agent: var(--a1) }
.agent-2 { --agent: var(--a2) } .agent-3 { --agent: var(--a3) }
.good, .added { --tone: var(--good) } .bad, .removed, .critical, .failed, .denied { --tone: var(--bad) }
.warn, .medium, .retried, .warned { --tone: var(--warn) } .high { --tone: var(--hot) }
.plain, .low { --tone: var(--quiet) }`;

const FRAME = `
* { box-sizing: border-box; min-width: 0 }
body { margin: 0; background: var(--page); color: var(--ink); overflow-wrap: anywhere;
  font: 15px/1.55 -apple-system, BlinkMacSystemFont, "Segoe UI", Roboto, "Liberation Sans", sans-serif }
main { max-width: 1320px; margin: auto; padding: 28px clamp(14px, 3vw, 36px) 40px }
h1, h2, h3, p, dl, dd, ol, figure, pre { margin: 0 }
h1 { font-size: clamp(21px, 3vw, 28px); line-height: 1.25; letter-spacing: -.015em; margin: 4px 0 8px }
h2 { font-size: 17px; margin: 26px 0 10px } h3 { font-size: 15.5px }
h2 small { font-size: 13px; font-weight: 400; color: var(--quiet); margin-left: 8px }
code, pre, .code { font: 12.5px/1.65 var(--mono); tab-size: 4 } pre { white-space: pre-wrap }
footer { margin-top: 28px } footer, dt, .quiet { color: var(--quiet); font-size: 13px }
.notice { padding: 7px 14px; text-align: center; font-size: 13.5px; font-weight: 600; color: var(--warn);
  background: color-mix(in srgb, var(--warn) 11%, var(--card)); border-bottom: 1px solid var(--line) }
.kind { font-size: 13px; font-weight: 600; color: var(--quiet) } .kind span { opacity: .5; margin: 0 4px }
.facts { display: flex; flex-wrap: wrap; gap: 2px 22px; font-size: 13px }
.facts dt, .facts dd { display: inline } .facts dt { margin-right: 6px }
.card { background: var(--card); border: 1px solid var(--line); border-radius: 10px; overflow: hidden }
section > * + :is(.card, .columns) { margin-top: 12px }
.card > header, .card > summary, figcaption { display: flex; align-items: center; gap: 4px 10px; padding: 10px 16px }
.card > summary > :nth-child(2), .card > header > :last-child, figcaption > :last-child { margin-left: auto; flex: none }
summary { cursor: pointer } .card > summary::-webkit-details-marker { display: none }
.card > summary::before { content: ""; flex: none; width: 6px; height: 6px; margin-right: 2px; rotate: -45deg;
  border: solid var(--quiet); border-width: 0 1.5px 1.5px 0 }
.card[open] > summary { border-bottom: 1px solid var(--line) } .card[open] > summary::before { rotate: 45deg }
.prompt { margin-top: 18px } .prompt summary { font-weight: 600 }
.prompt p, .empty { padding: 12px 16px; white-space: pre-wrap }
.name { font-weight: 650; color: var(--agent) }
.badge, .alert { color: var(--tone); background: color-mix(in srgb, var(--tone) 11%, transparent) }
.badge { padding: 1px 10px; border-radius: 99px; font-size: 12.5px; font-weight: 600 }
.alert { margin: 10px 0; padding: 8px 12px; border-radius: 7px; font-size: 13.5px; white-space: pre-wrap }
.rows div { display: grid; grid-template-columns: 1fr 2fr; gap: 16px; padding: 8px 16px; font-size: 13.5px }
.rows div + div { border-top: 1px solid var(--line) }`;

const ANSWERS = `
.columns { display: grid; gap: 12px; grid-template-columns: repeat(auto-fit, minmax(min(100%, 360px), 1fr)) }
.columns > details { align-self: start }
.column { display: flex; flex-direction: column; box-shadow: inset 0 3px var(--agent) }
.column > header { padding: 14px 16px 4px } .answer { flex: 1; padding: 2px 16px 14px }
.figures { display: flex; flex-wrap: wrap; gap: 6px 28px; padding: 8px 16px; background: var(--sunk);
  border-top: 1px solid var(--line) }
.figures dt { font-size: 12px } .figures dd { font-size: 14px; font-weight: 600; font-variant-numeric: tabular-nums }
.prose > * + *, .prose li > * + * { margin-top: 10px } .prose > :last-child { margin-bottom: 0 }
.prose :is(h4, h5, h6) { font-size: 15px; margin: 16px 0 0 } .prose > :first-child { margin-top: 0 }
.prose :is(ul, ol) { padding-left: 22px; margin-bottom: 0 }
.prose pre, .steps pre { padding: 9px 12px; border: 1px solid var(--line); border-radius: 7px; background: var(--sunk) }
:is(.prose :not(pre), .finding h3, .own-title) > code { padding: 1px 4px; border-radius: 4px; font-size: .86em;
  background: color-mix(in srgb, var(--quiet) 13%, transparent) }
.prose blockquote { margin: 10px 0; padding-left: 12px; border-left: 3px solid var(--line); color: var(--quiet) }
.prose table { display: block; overflow-x: auto; border-collapse: collapse; font-size: 14px; overflow-wrap: normal }
.prose :is(th, td) { padding: 4px 10px; border: 1px solid var(--line); text-align: left }
.prose hr { border: 0; border-top: 1px solid var(--line) } a[href] { color: var(--a0) }`;

const FINDINGS = `
.finding { display: grid; grid-template-columns: 1fr 1fr }
.finding > header { grid-column: 1 / -1; border-bottom: 1px solid var(--line) }
.severity { flex: none; padding: 1px 8px; border-radius: 5px; font-size: 11px; font-weight: 700; letter-spacing: .05em;
  text-transform: uppercase; color: var(--card); background: var(--tone) }
.remarks { display: grid; gap: 12px; align-content: start; padding: 12px 16px; font-size: 14px }
.remark > .name { font-size: 13px; margin-right: 4px } .own-title { font-weight: 600 }
figure { background: var(--sunk); border-left: 1px solid var(--line); padding-bottom: 8px }
figcaption { flex-wrap: wrap; padding: 8px 16px } figcaption code, .file summary code { font-weight: 600 }
.standing { flex: none } .examination { padding-top: 10px; border-top: 1px dashed var(--line) }
.examination pre { margin-top: 4px; padding: 6px 10px; border-radius: 7px; background: var(--sunk) }
.proof { grid-column: 1 / -1; display: grid; gap: 8px; padding: 12px 16px; border-top: 1px solid var(--line); font-size: 14px }
.refuted > summary { color: var(--quiet); font-weight: 600 } .refuted > .finding { margin: 12px }
.quote { display: grid; gap: 4px; padding: 0 16px 4px }
.code { width: 100%; border-collapse: collapse }
.code th { width: 1%; padding: 0 0 0 14px; font-weight: 400; color: var(--quiet); text-align: right; white-space: nowrap;
  vertical-align: top; user-select: none }
.code th:last-of-type { padding: 0 8px; color: var(--tone) } .code th:last-of-type:empty::after { content: "\\a0" }
.code td { padding: 0 12px 0 0; white-space: pre-wrap }
.file :is(.added, .removed) { background: color-mix(in srgb, var(--tone) 11%, transparent) }
.code .note { color: var(--quiet); background: var(--sunk) }
.code .cited { background: color-mix(in srgb, #f5b800 20%, transparent); box-shadow: inset 3px 0 #e0a400 }
ins, del { font: 600 12.5px var(--mono); text-decoration: none } ins { color: var(--good) } del { color: var(--bad) }`;

const SOLVE = `
.verdict { font-size: 15px; padding: 10px 14px }
.scores { overflow-x: auto } .scores table { width: 100%; border-collapse: collapse; font-size: 14px }
.scores :is(th, td) { padding: 8px 16px; text-align: left; white-space: nowrap; font-variant-numeric: tabular-nums }
.scores thead th { font-size: 12.5px; font-weight: 600; color: var(--quiet); background: var(--sunk) }
.scores tbody tr { border-top: 1px solid var(--line) }
.check pre { padding: 10px 16px; max-height: 420px; overflow-y: auto; background: var(--sunk) }
.patch > header { display: flex; flex-wrap: wrap; justify-content: space-between; align-items: baseline; gap: 0 10px;
  padding-bottom: 4px; border-bottom: 3px solid var(--agent) }
.patch > .card { margin-top: 10px } .patch > .alert { margin-bottom: 0 }`;

const TIMELINE = `
.lanes { display: grid; grid-template-columns: fit-content(30%) 1fr auto; gap: 8px 18px; align-items: center;
  padding: 14px 16px; font-size: 13.5px }
.lane { display: contents } .track { position: relative; height: 18px }
.track b { display: block; height: 100%; border-radius: 5px; background: color-mix(in srgb, var(--agent) 18%, transparent) }
.track i { position: absolute; top: 3px; width: 4px; height: 12px; margin-left: -5px; border-radius: 2px;
  background: var(--tone, var(--agent)) }
.steps { padding: 8px 16px; list-style: none; font-size: 13.5px }
.steps li { display: flex; gap: 12px; align-items: baseline; padding: 3px 0 }
.steps time { flex: 0 0 auto; min-width: 46px; color: var(--quiet); text-align: right; font-variant-numeric: tabular-nums }
.steps b { flex: none; min-width: 66px; font-weight: 600; color: var(--tone, var(--agent)) } .steps li > :nth-child(3) { flex: 1 }
.steps :is(.ran, .used, .changed) > :nth-child(3) { font: 12.5px/1.65 var(--mono) } .steps pre { margin: 4px 0 }`;

const NARROW_SCREEN = `
@media (max-width: 760px) {
  .finding, .rows div { grid-template-columns: 1fr; gap: 0 }
  .finding > header { flex-wrap: wrap } .finding h3 { order: 1; width: 100% }
  figure { border-left: 0; border-top: 1px solid var(--line) }
  .code { font-size: 11.5px } .code th { padding-left: 8px } .steps li { gap: 8px }
}`;

export const STYLE = [THEME, FRAME, ANSWERS, FINDINGS, SOLVE, TIMELINE, NARROW_SCREEN].join('');
