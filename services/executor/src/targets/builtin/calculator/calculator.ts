import type { Decimal } from 'decimal.js';
import jsep from 'jsep';
import { checkedArguments, localTool } from '../builtin-tool';
import { badArgument } from '../local-time';
import { BigDecimal, CONSTANTS, FUNCTIONS, type Operation, OPERATORS } from './operations';

interface Group extends jsep.Expression {
  type: 'Group';
  inside: jsep.Expression | false;
}

type Node = jsep.CoreExpression | Group;

const ABOVE_PRODUCTS = 11;

// jsep has one grammar for the process, and only the calculator uses it.
for (const power of ['^', '**']) jsep.addBinaryOp(power, ABOVE_PRODUCTS, true);
// It would drop brackets, which alone tell (-2)^2 from -2^2.
jsep.hooks.add('gobble-token', function (env) {
  if (this.char === '(') env.node = { type: 'Group', inside: this.gobbleGroup() };
});

/** Only parses: nothing in the text is ever run. Throws an Error that names the place. */
function parseExpression(text: string): Node {
  return jsep(text.replaceAll('×', '*').replaceAll('÷', '/').replaceAll('−', '-')) as Node;
}

const SHOWN_DIGITS = 50;
// With the fixed precision and the limit on its length, these bound the work of any expression.
const LARGEST_EXPONENT = 1000;
const SLOW_OPERATIONS = 20;

const refuse = (rule: string): Error => badArgument('expression', rule);

export const calculator = localTool((_config, call) => ({
  result: calculate(checkedArguments<{ expression: string }>('calculate', call).expression),
}));

/** The result is text, which no client rounds. */
export function calculate(expression: string): string {
  let tree: Node;
  try {
    tree = parseExpression(expression);
  } catch (error) {
    throw refuse(`cannot be read: ${(error as Error).message}`);
  }
  return new Evaluation().evaluate(tree).toSignificantDigits(SHOWN_DIGITS).toString();
}

class Evaluation {
  private slowOperations = 0;

  evaluate(node: jsep.Expression): Decimal {
    const value = this.compute(node as Node);
    if (value.isFinite() && Math.abs(value.e) <= LARGEST_EXPONENT) return value;
    throw refuse(
      `has a part with no value, as when dividing by zero, or with a size outside 1e-${LARGEST_EXPONENT} to 1e${LARGEST_EXPONENT}`,
    );
  }

  private compute(node: Node): Decimal {
    if (node.type === 'Literal' && typeof node.value === 'number') return new BigDecimal(node.raw);
    if (node.type === 'Group' && node.inside) return this.evaluate(node.inside);
    if (node.type === 'Identifier') return known(CONSTANTS, node.name);
    if (node.type === 'UnaryExpression' && node.operator === '+') return this.evaluate(node.argument);
    if (node.type === 'UnaryExpression' && node.operator === '-')
      return this.evaluate(node.argument).negated();
    if (node.type === 'BinaryExpression') {
      const operation = known(OPERATORS, node.operator);
      const left = node.left as Node;
      // The parser binds a sign more tightly than a power, and arithmetic does not.
      if (operation === OPERATORS.get('^') && left.type === 'UnaryExpression') {
        return this.evaluate({ ...left, argument: { ...node, left: left.argument } });
      }
      return this.apply(node.operator, operation, [left, node.right]);
    }
    if (node.type === 'CallExpression' && node.callee.type === 'Identifier') {
      const { name } = node.callee as jsep.Identifier;
      return this.apply(name, known(FUNCTIONS, name), node.arguments);
    }
    throw refuse('must be one sum, with * for every product, and no units or commas in its numbers');
  }

  private apply(name: string, operation: Operation, operands: jsep.Expression[]): Decimal {
    const [least, most] = operation.takes;
    if (operands.length < least || operands.length > most)
      throw refuse(`gives ${name} the wrong number of values`);
    if (operation.slow && ++this.slowOperations > SLOW_OPERATIONS) {
      throw refuse(`may have at most ${SLOW_OPERATIONS} powers, roots and logarithms`);
    }
    return operation.apply(...operands.map((operand) => this.evaluate(operand)));
  }
}

function known<T>(choices: Map<string, T>, name: string): T {
  const found = choices.get(name.toLowerCase());
  if (found) return found;
  throw refuse(`cannot use "${name}" there, only: ${[...choices.keys()].join(' ')}`);
}
