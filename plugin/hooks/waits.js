// Applies the process's terms, which say when its answer is worth a wait.

/** @typedef {import('./resident.js').Terms} Terms */

// The word test takes quadratic time at worst.
const LONGEST_TESTED_COMMAND = 2000

/** @param {Terms} terms @param {string} tool */
export function isRoutedTool(terms, tool) {
  return new RegExp(terms.before).test(tool)
}

/** @param {Terms} terms @param {string} tool @param {unknown} input */
export function mayBeRouted(terms, tool, input) {
  const words = terms.commands[tool]
  const command = /** @type {{command?: unknown}} */ (input)?.command
  if (!isRoutedTool(terms, tool)) return false
  if (words === undefined || typeof command !== 'string' || command.length > LONGEST_TESTED_COMMAND) return true
  return new RegExp(words).test(command.replace(new RegExp(terms.ignored, 'g'), ''))
}

/** A shell's output matters only if its command may have been routed. @param {Terms} terms @param {string} tool @param {boolean} wasJudged */
export function mayGetAdvice(terms, tool, wasJudged) {
  return new RegExp(terms.after).test(tool) || (wasJudged && tool in terms.commands)
}
