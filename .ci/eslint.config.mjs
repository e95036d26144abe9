import css from "@eslint/css";
import js from "@eslint/js";
import globals from "globals";

export default [
  { files: ["**/*.js"], ...js.configs.recommended, languageOptions: { globals: globals.browser } },
  {
    files: ["**/*.css"],
    language: "css/css",
    plugins: { css },
    rules: {
      ...css.configs.recommended.rules,
      "css/use-baseline": "off",
      // The card's variables are set by its template.
      "css/no-invalid-properties": ["error", { allowUnknownVariables: true }],
    },
  },
];
