// Starts the session's one Python process, and passes lines to and from it for register.js.
// docs/architecture.md describes those lines.

/** @typedef {import('claude-code').EngineInterface} Host */
/** @typedef {Awaited<ReturnType<Host['process']['open']>>['token']} Token */

/**
 * What a command hook would have printed as its `hookSpecificOutput`.
 * @typedef {object} Answer
 * @property {'deny' | 'ask'} [permissionDecision]
 * @property {string} [permissionDecisionReason]
 * @property {string} [rewrittenCommand] A command to run in place of the call's own. No command hook prints this.
 * @property {string} [additionalContext]
 * @property {unknown} [updatedToolOutput]
 */

/**
 * Regular expressions by which the process tells us which of its answers are worth waiting for.
 * @typedef {object} Terms
 * @property {string} before Matches the tools that may be redirected before they run.
 * @property {string} after Matches the tools that may get advice once they have run.
 * @property {Record<string, string>} commands For each shell tool, matches the commands that may be redirected.
 * @property {string} ignored Matches what is taken out of a command before that test.
 * @property {string} folders Matches the folders in which any command may be redirected.
 * @property {string} obstacles Matches an output, in lower case, which may show that a command could not run.
 * @property {boolean} asks Whether any rule asks the user about a call.
 */

/**
 * One run of the Python process.
 * @typedef {object} Child
 * @property {Token} [token] The host's handle for the process.
 * @property {Terms} [terms]
 * @property {Promise<void>} greeted Resolves once the process has spoken, has ended, or has taken too long.
 * @property {Map<number, (answer: Answer) => void>} awaited Takes the answer to each line, by the line's id.
 */

const PATIENCE_MS = 2000
const FLUSH_MS = 100
const MOST_FAULTS = 3
// These count characters. The host takes 4 MiB in one send, which holds at most the queue and one more line.
const LONGEST_LINE = 900_000
const LONGEST_QUEUE = 400_000

/** @type {Child | undefined} */
let child
let hostId = ''
let isAttended = false
let queue = ''
let serial = 0
let faults = 0

/**
 * Starts the process as a session begins. This throws on a host that can't hold a process, and the plugin's
 * prompt hook then tells the user.
 * @param {Host} $
 */
export async function begin($) {
  const env = await $.process.hookEnv()
  await $.process.close({ token: (await $.process.open({ argv: ['/bin/sh', '-c', ':'] })).token })
  hostId = env.CLAUDE_PID ?? ''
  isAttended = env.CLAUDE_CODE_SESSION_ATTENDED !== '0'
  await announce($, ':starting')
  start($)
}

/**
 * Stops routing for good, and hands the calls back to any command hooks.
 * @param {Host} $
 */
export async function leave($) {
  faults = MOST_FAULTS
  await announce($, '')
}

/**
 * Returns the terms of the process, or nothing if none is ready to route. A process that has gone is replaced.
 * @param {Host} $
 */
export async function liveTerms($) {
  if (!child && hostId && faults < MOST_FAULTS) start($)
  await child?.greeted
  return child?.terms
}

/**
 * Queues an event that needs no answer. It is sent a little later, together with others.
 * @param {Host} $ @param {string} event @param {object} payload
 */
export function tell($, event, payload) {
  if (!queue) $.clock.after(FLUSH_MS, () => void flush($))
  enqueue(0, event, payload)
  if (queue.length > LONGEST_QUEUE) void flush($)
}

/**
 * Sends an event and returns the answer to it. After any fault, the answer is empty.
 * @param {Host} $ @param {string} event @param {object} payload @returns {Promise<Answer>}
 */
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

/**
 * Returns what the host's permissions say about a call.
 * @param {Host} $ @param {{tool: string, input: unknown}} call
 * @returns {Promise<{decision?: string, error?: string}>}
 */
export function verdictOn($, call) {
  return $.tool.check(call).catch(error => ({ error: String(error) }))
}

/**
 * Tells command hooks whether we route. They give way while the variable is exactly the host's process id, so
 * a suffix says that we are loaded but don't route.
 * @param {Host} $ @param {string} suffix
 */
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

/**
 * Opens the process, and handles each line that it prints until it ends.
 * @param {Host} $ @param {Child} to @param {() => void} greet
 */
async function listen($, to, greet) {
  const argv = ['/bin/sh', `${$.plugin.root}/run`, 'serve']
  // Settings given by `--settings` may be in no file, so Python can't read them for itself.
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
        await announce($, '')
        to.terms = message.terms
      }
      if (message.terms || message.isWaiting) greet()
      if (message.question) {
        const verdict = await verdictOn($, message.call)
        await $.process.send({ token, text: `?${message.question} ${JSON.stringify(verdict)}\n` })
      }
      if (message.reply?.systemMessage) show($, message.reply.systemMessage)
      if (message.id) {
        faults = 0
        to.awaited.get(message.id)?.(message.reply.hookSpecificOutput ?? {})
      }
    }
  }
}

/**
 * Shows the user each line of a text. The host's UI puts our name before a line, so there we leave it out.
 * @param {Host} $ @param {string} text
 */
function show($, text) {
  for (const line of text.split('\n')) $.ui.log(isAttended ? line.replace(/^tool-router: /, '') : line)
}

/**
 * Gives up on a process that has ended or hangs, and lets the calls that wait for it go through.
 * @param {Host} $ @param {Child} which
 */
async function drop($, which) {
  if (child !== which) return
  child = undefined
  faults += 1
  if (which.token) $.process.close({ token: which.token }).catch(() => {})
  await announce($, ':stopped')
  which.awaited.forEach(resolve => resolve({}))
}

/**
 * Adds a line to the queue, and returns whether it fitted. The id 0 asks for no answer.
 * @param {number} id @param {string} event @param {object} payload
 */
function enqueue(id, event, payload) {
  const text = JSON.stringify(payload)
  const fits = text.length <= LONGEST_LINE && queue.length <= LONGEST_QUEUE
  if (fits) queue += `${id} ${event} ${text}\n`
  return fits
}

/**
 * Sends the queue if the process is ready for it. Returns false only if the host refuses to send it.
 * @param {Host} $
 */
async function flush($) {
  const text = queue
  if (!text || !child?.token || !child.terms) return true
  queue = ''
  try {
    await $.process.send({ token: child.token, text })
    return true
  } catch {
    // The calls that were proposed in these lines go ahead unjudged, and must be recorded as such.
    queue = text.replace(/^\d+ PreToolUse /gm, '0 Passed ') + queue
    return false
  }
}
