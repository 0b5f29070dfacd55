// Starts `joist lsp` for the files of Joist's assembly language: see docs/editors.md.
const { workspace } = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

let client;

exports.activate = () => {
  const [command, ...args] = workspace.getConfiguration("joist").get("command");
  const documentSelector = ["file", "untitled"].map((scheme) => ({ scheme, language: "jasm" }));
  client = new LanguageClient("joist", "Joist", { command, args }, { documentSelector });
  return client.start();
};

exports.deactivate = () => client?.stop();
