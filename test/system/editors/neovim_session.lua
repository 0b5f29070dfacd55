-- Edits the file of neovim_test.py through Neovim's own client, and writes what it saw to seen.json.
local api = vim.api
local patience = 250000 -- in milliseconds
local seen = {}

local function await(what, has_happened)
  assert(vim.wait(patience, has_happened, 5), "it never came: " .. what)
end

local function ask(method, params)
  local responses = assert(vim.lsp.buf_request_sync(0, "textDocument/" .. method, params, patience))
  local _, response = next(responses)
  return assert(response.result, vim.inspect(response))
end

local function session()
  local app = api.nvim_get_current_buf()
  await("an error", function() return #vim.diagnostic.get(app) == 1 end)
  local mistake = vim.diagnostic.get(app)[1]
  seen.underlined = vim.fn.getline(mistake.lnum + 1):sub(mistake.col + 1, mistake.end_col)
  seen.message = mistake.message

  api.nvim_win_set_cursor(0, { mistake.lnum + 1, mistake.end_col })
  for _, item in ipairs(ask("completion", vim.lsp.util.make_position_params(0, "utf-16"))) do
    if item.label == "Args" then vim.lsp.util.apply_text_edits({ item.textEdit }, app, "utf-16") end
  end
  await("the end of the error", function() return #vim.diagnostic.get(app) == 0 end)

  local edits = ask("formatting", vim.lsp.util.make_formatting_params())
  vim.lsp.util.apply_text_edits(edits, app, "utf-16")
  vim.cmd("silent write")

  vim.fn.search("twice")
  -- The window that `K` opens needs a parser for Markdown, which not every build of Neovim has.
  seen.hover = ask("hover", vim.lsp.util.make_position_params(0, "utf-16")).contents.value

  vim.cmd("normal gd")
  await("a jump", function() return api.nvim_get_current_buf() ~= app end)
  seen.definition = { vim.fn.expand("%:t"), unpack(api.nvim_win_get_cursor(0)) }

  api.nvim_buf_set_lines(0, 1, 2, true, {})
  await("an error in the caller", function() return #vim.diagnostic.get(app) == 1 end)
  vim.fn.writefile({ vim.json.encode(seen) }, "seen.json")
end

local has_passed, failure = xpcall(session, debug.traceback)
if not has_passed then io.stderr:write(failure) end
vim.cmd(has_passed and "qall!" or "cquit")
