const {builtinRules} = require('eslint/use-at-your-own-risk');

const recommended = [...builtinRules].filter(([, rule]) => rule.meta.docs.recommended);
const globals = Object.fromEntries(Object.getOwnPropertyNames(globalThis).map(name => [name, false]));
const markup = ['innerHTML', 'outerHTML', 'insertAdjacentHTML', 'write']
    .map(property => ({property, message: 'Text is never markup.'}));

module.exports = [
    {
        languageOptions: {globals},
        rules: {
            ...Object.fromEntries(recommended.map(([name]) => [name, 'error'])),
            'eqeqeq': 'error',
            'indent': ['error', 4, {SwitchCase: 1}],
            'max-len': ['error', 120],
            'no-eval': 'error',
            'no-redeclare': ['error', {builtinGlobals: false}],
            'no-restricted-properties': ['error', ...markup],
            'no-var': 'error',
            'prefer-const': 'error',
            'quotes': ['error', 'single', {avoidEscape: true}],
            'semi': 'error',
        },
    },
    {files: ['playground/**'], rules: {'no-undef': 'off', 'no-global-assign': 'off'}}, // tsc knows a browser's names
];
