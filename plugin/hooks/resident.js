// Holds the one Python process, and passes lines to and from it. docs/architecture.md has their form.

/** @typedef {import('claude-code').EngineInterface} Host */
/** @typedef {Awaited<ReturnType<Host['process']['open']>>['token']} Token */

/**
 * What a command hook would have printed as its `hookSpecificOutput`.
 * @typedef {{permissionDecisionReason?: string, additionalContext?: string, updatedToolOutput?: unknown}} Answer
 */

/**
 * @typedef {object} Terms
 * @property {boolean} isLive
 * @property {string} before the tools to wait for before they run
 * @property {string} after those to wait for once they have run
 * @property {Record<string, string>} commands by shell tool, what a command must hold to be waited for
 * @property {string} ignored what is taken out of a command first
 */

/** @typedef {{token?: Token, terms?: Terms, greeted: Promise<void>, awaited: Map<number, (answer: Answer) => void>}} Child */

const PATIENCE_MS = 2000
const FLUSH_MS = 100
const MOST_FAULTS = 3
// In characters. One send takes 4 MiB, and holds at most the queue and one more line.
const LONGEST_LINE = 900_000
const LONGEST_QUEUE = 400_000

/** @type {Child | undefined} */
let child
let hostId = ''
let queue = ''
let serial = 0
let faults = 0

/** Throws on a host that can't hold a process. The plugin's prompt hook then tells the user. @param {Host} $ */
export async function begin($) {
  const id = (await $.process.hookEnv()).CLAUDE_PID ?? ''
  await $.process.close({ token: (await $.process.open({ argv: ['/bin/sh', '-c', ':'] })).token })
  hostId = id
  await announce($, ':starting')
  start($)
}

/** @param {Host} $ */
export async function leave($) {
  faults = MOST_FAULTS
  await announce($, '')
}

/** The terms of a process that is there to route. One that has gone is replaced. @param {Host} $ */
export async function liveTerms($) {
  if (!child && hostId && faults < MOST_FAULTS) start($)
  await child?.greeted
  return child?.terms?.isLive ? child.terms : undefined
}

/** Pass an event on later, with others. @param {Host} $ @param {string} event @param {object} payload */
export function tell($, event, payload) {
  if (!queue) $.clock.after(FLUSH_MS, () => void flush($))
  enqueue(0, event, payload)
  if (queue.length > LONGEST_QUEUE) void flush($)
}

/** Any fault gives an empty answer. @param {Host} $ @param {string} event @param {object} payload @returns {Promise<Answer>} */
export async function ask($, event, payload) {
  const asked = (await liveTerms($)) && child
  const id = ++serial
  if (!asked || !enqueue(id, event, payload)) return {}
  /** @type {Promise<Answer>} */
  const answered = new Promise(resolve => asked.awaited.set(id, resolve))
  const timer = $.clock.after(PATIENCE_MS, () => void drop($, asked))
  // Once the user has interrupted, the host sends nothing for us. The line then waits for the next flush.
  const answer = await Promise.race([answered, flush($).then(isSent => (isSent ? answered : {}))])
  timer.cancel()
  asked.awaited.delete(id)
  return answer
}

/** @param {Host} $ @param {{tool: string, input: unknown}} call @returns {Promise<{decision?: string, error?: string}>} */
export function verdictOn($, call) {
  return $.tool.check(call).catch(error => ({ error: String(error) }))
}

/** Command hooks give way while the variable is exactly the host's id. @param {Host} $ @param {string} suffix */
function announce($, suffix) {
  return $.env.set('TOOL_ROUTER_PLUGIN', faults < MOST_FAULTS ? hostId + suffix : '').catch(() => {})
}

/** @param {Host} $ */
function start($) {
  let greet = () => {}
  /** @type {Child} */
  const started = { greeted: new Promise(resolve => (greet = resolve)), awaited: new Map() }
  const end = () => drop($, started).then(greet)
  $.clock.after(PATIENCE_MS, () => greet())
  child = started
  listen($, started, greet).then(end, end)
}

/** @param {Host} $ @param {Child} to @param {() => void} greet */
async function listen($, to, greet) {
  const argv = ['/bin/sh', `${$.plugin.root}/run`, 'serve']
  // What `--settings` gives may be in no file.
  const { hooks, sandbox } = await $.settings.read({ source: 'flag' })
  const env = { ...(await $.process.hookEnv()), TOOL_ROUTER_FLAG_SETTINGS: JSON.stringify({ hooks, sandbox }) }
  const { token } = await $.process.open({ argv, env })
  to.token = token
  for (let rest = ''; ; ) {
    const piece = await $.process.read({ token })
    if (!('text' in piece)) return
    if (piece.stream !== 'stdout') continue
    const lines = (rest + piece.text).split('\n')
    rest = lines.pop() ?? ''
    for (const message of lines.map(line => JSON.parse(line))) {
      if (message.terms) {
        await announce($, message.terms.isLive ? '' : ':idle')
        to.terms = message.terms
      }
      if (message.terms || message.isWaiting) greet()
      if (message.question) {
        const verdict = await verdictOn($, message.call)
        await $.process.send({ token, text: `?${message.question} ${JSON.stringify(verdict)}\n` })
      }
      if (message.reply?.systemMessage) $.ui.log(message.reply.systemMessage)
      if (message.id) {
        faults = 0
        to.awaited.get(message.id)?.(message.reply.hookSpecificOutput ?? {})
      }
    }
  }
}

/** Give up on a process that has ended or hangs. @param {Host} $ @param {Child} which */
async function drop($, which) {
  if (child !== which) return
  child = undefined
  faults += 1
  if (which.token) $.process.close({ token: which.token }).catch(() => {})
  await announce($, ':stopped')
  which.awaited.forEach(resolve => resolve({}))
}

/** @param {number} id @param {string} event @param {object} payload */
function enqueue(id, event, payload) {
  const text = JSON.stringify(payload)
  const fits = text.length <= LONGEST_LINE && queue.length <= LONGEST_QUEUE
  if (fits) queue += `${id} ${event} ${text}\n`
  return fits
}

/** @param {Host} $ */
async function flush($) {
  const text = queue
  if (!text || !child?.token || !child.terms) return true
  queue = ''
  try {
    await $.process.send({ token: child.token, text })
    return true
  } catch {
    queue = text.replace(/^\d+ PreToolUse /gm, '0 Passed ') + queue
    return false
  }
}
