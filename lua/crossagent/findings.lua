--- The open findings, and which of them the user means.
local diagnostics = require("crossagent.diagnostics")
local notice = require("crossagent.notice")

local api = vim.api

local M = {}

---@class crossagent.Finding: crossagent.Spot
---@field key string Its id, which only its store knows, with its worktree.
---@field worktree string
---@field topic string
---@field place string As the peer wrote it; empty when it has none.
---@field severity "error"|"warning"|"note"
---@field state "open"|"applied"|"dismissed"|"settled"
---@field message string
---@field summary string Its first sentence.
---@field author string
---@field fix? (string|integer)[] The files or the buffer that its fix changes.
---@field in_place boolean Its fix is for its own lines.

local FEW = 200 -- a longer quickfix list is left to Neovim's own care for line numbers

M.all = {} ---@type crossagent.Finding[]
M.by_key = {} ---@type table<string, crossagent.Finding>

--- By buffer, the plugin's windows that show findings. Each tells those on a range of its lines.
M.shown_in = {} ---@type table<integer, fun(first: integer, last: integer): crossagent.Finding[]>

M.anchors = require("crossagent.anchors").new("findings", function(buf, moved)
  if moved then
    diagnostics.after_edit(M.anchors, buf, moved)
  else
    diagnostics.draw_all(M.anchors, buf)
  end
  if not moved or #M.all <= FEW then
    require("crossagent.quickfix").refresh()
  end
end)

api.nvim_create_autocmd({ "WinResized", "BufWinEnter" }, { -- the text beside a line is cut to the window
  group = "crossagent",
  callback = function()
    for _, buf in ipairs(M.anchors:buffers()) do
      if vim.fn.bufwinid(buf) ~= -1 and #M.anchors:within(buf) <= FEW then
        diagnostics.draw_all(M.anchors, buf)
      end
    end
  end,
})

---@param changed crossagent.Finding[]
function M.keep(changed)
  for _, finding in ipairs(changed) do
    M.by_key[finding.key] = finding
  end
end

---@param keys string[] Of all that are open. The host has sent each before.
function M.update(keys)
  local known = M.by_key
  M.all, M.by_key = {}, {}
  for index, key in ipairs(keys) do
    M.all[index], M.by_key[key] = known[key], known[key]
  end
  M.anchors:set(M.all)
  require("crossagent.quickfix").refresh()
end

--- Those on these lines of the current window, by default the cursor's, in the code or in any list.
---@param first? integer
---@param last? integer
---@return crossagent.Finding[]
function M.here(first, last)
  local buf, line = api.nvim_get_current_buf(), vim.fn.line(".")
  first, last = first or line, last or line
  if M.shown_in[buf] then
    return M.shown_in[buf](first, last)
  end
  return require("crossagent.quickfix").on_lines(first, last) or M.anchors:on_lines(buf, first, last)
end

--- Pass on the one of `findings` that the user means.
---@param findings crossagent.Finding[]
---@param chosen fun(finding: crossagent.Finding)
function M.choose(findings, chosen)
  if #findings == 0 then
    local way = vim.bo.filetype == "crossagent" and "]] goes to the next." or ":PairReview lists them."
    return notice.error("No finding at the cursor. " .. way)
  elseif #findings == 1 then
    return chosen(findings[1])
  end
  vim.ui.select(findings, {
    prompt = "Which finding?",
    format_item = function(finding)
      return require("crossagent.text").fit(diagnostics.describe(finding, finding.summary), vim.o.columns - 6)
    end,
  }, function(finding)
    if finding then
      chosen(finding)
    end
  end)
end

--- Whether the current window shows findings, and not their code.
---@return boolean
function M.is_list()
  return M.shown_in[api.nvim_get_current_buf()] ~= nil or vim.bo.buftype == "quickfix"
end

--- The window that shows its code, if any does, and its lines there.
---@param finding crossagent.Finding
---@return { win: integer, first: integer, last: integer }?
function M.on_screen(finding)
  for _, win in ipairs({ api.nvim_get_current_win(), unpack(api.nvim_tabpage_list_wins(0)) }) do
    local buf = api.nvim_win_get_buf(win)
    local name = vim.uv.fs_realpath(api.nvim_buf_get_name(buf))
    if buf == finding.buffer or (name and name == finding.file) then
      local first, last = M.anchors:range(buf, finding.id)
      return { win = win, first = first or finding.line, last = last or finding.end_line }
    end
  end
end

--- Go to its line, or only bring that into view.
---@param finding crossagent.Finding
---@param stay? boolean In the current window.
---@return boolean arrived
function M.go_to(finding, stay)
  local target = finding.buffer or finding.file
  if not target then
    if not stay then
      notice.tell(finding.place == "" and "this one is about no file" or "there is no " .. finding.place)
    end
    return false
  end
  local buf = finding.buffer or vim.fn.bufadd(vim.fn.fnamemodify(target --[[@as string]], ":."))
  local jump = require("crossagent.jump")
  return (stay and jump.reveal or jump.to)(buf, M.anchors:range(buf, finding.id) or finding.line)
end

return M
