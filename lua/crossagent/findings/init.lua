--- Holds the open findings, and determines which of them the user means.
local diagnostics = require("crossagent.findings.diagnostics")
local notice = require("crossagent.ui.notice")

local api = vim.api

local M = {}

---@class crossagent.Finding: crossagent.Anchored
---@field key string Its id and its worktree. An id is unique only within one store.
---@field worktree string
---@field topic string
---@field location string The file and lines as the peer wrote them, or an empty string.
---@field severity "error"|"warning"|"note"
---@field reproduced boolean The peer ran its proof, and that failed.
---@field state "open"|"applied"|"dismissed"|"settled"
---@field message string
---@field summary string Its first sentence.
---@field author string
---@field comment_text? string It is present if the finding is the user's own, and has what they wrote.
---@field responses string[] What the driver and the peer have answered, the latest last.
---@field fix? (string|integer)[] The files or the buffer that its fix changes.
---@field in_place boolean Whether its fix replaces its own lines.
---@field other_branch? { label: string, refusal: string } It is present if its branch is not checked out.

local MAX_DRAWN = 200 -- Neovim would stall on every edit of a buffer with thousands of diagnostics.
local SEVERITIES = { "error", "warning", "note" }

M.all = {} ---@type crossagent.Finding[]
M.by_key = {} ---@type table<string, crossagent.Finding>

--- For each buffer of the plugin's that lists findings, a function that returns those on a range of its lines.
M.list_buffers = {} ---@type table<integer, fun(first: integer, last: integer): crossagent.Finding[]>

local counts = {} ---@type table<string|integer, integer> How many findings each file or buffer has.
local warned = {} ---@type table<string|integer, boolean> The files and buffers whose limit the user knows of.

--- Warn once that a buffer has more findings than are drawn.
---@param buf integer
local function warn_of_limit(buf)
  local finding = M.anchors:within(buf)[1]
  local target = finding and (finding.buffer or finding.file)
  if target and counts[target] > MAX_DRAWN and not warned[target] and vim.fn.bufwinid(buf) ~= -1 then
    warned[target] = true
    local message = "Only the %d most severe of this buffer's %d findings are drawn. :PairFindings lists all."
    notice.warn(message:format(MAX_DRAWN, counts[target]))
  end
end

---@param buf integer
local function draw(buf)
  require("crossagent.ui.coalesce").run("diagnostics" .. buf, function()
    if api.nvim_buf_is_loaded(buf) then
      diagnostics.draw(M.anchors, buf)
      warn_of_limit(buf)
    end
  end)
end

M.anchors = require("crossagent.ui.anchors").new("findings", function(buf)
  draw(buf)
  require("crossagent.findings.quickfix").refresh()
end)

-- The text beside a line is cut to the window's width.
api.nvim_create_autocmd({ "WinResized", "BufWinEnter" }, {
  group = "crossagent",
  callback = function()
    for _, buf in ipairs(M.anchors:buffers()) do
      if vim.fn.bufwinid(buf) ~= -1 then
        draw(buf)
      end
    end
  end,
})

--- Return the findings to draw, which are the most severe of each file, and count all of each file's.
---@param findings crossagent.Finding[]
---@return crossagent.Finding[] drawn They keep their order.
---@return table<string|integer, integer> counts
local function most_severe(findings)
  local per_target = {}
  local is_drawn = {}
  for _, severity in ipairs(SEVERITIES) do
    for _, finding in ipairs(findings) do
      local target = finding.seen and (finding.buffer or finding.file)
      if target and finding.severity == severity then
        per_target[target] = (per_target[target] or 0) + 1
        is_drawn[finding] = per_target[target] <= MAX_DRAWN
      end
    end
  end
  local drawn = vim.tbl_filter(function(finding)
    return is_drawn[finding]
  end, findings)
  return drawn, per_target
end

--- Reload the unmodified buffers that these findings are new to. After a `git switch` in another terminal
--- they hold the old branch's text, whose like lines must not get the findings. An answer means that the agent has
--- been at the file, so that reloads it too.
---@param findings crossagent.Finding[]
local function reload_buffers(findings)
  local files = {}
  for _, finding in ipairs(findings) do
    local before = M.by_key[finding.key]
    if
      finding.file and (not before or before.file ~= finding.file or #before.responses < #finding.responses)
    then
      table.insert(files, finding.file)
    end
  end
  require("crossagent.ui.reload").files(files)
end

---@param finding crossagent.Finding
---@return boolean
function M.is_open(finding)
  return finding.state == "open"
end

--- Replace the findings, and draw them. One that an answer has closed only shows that answer at its line.
---@param findings crossagent.Finding[]
function M.update(findings)
  reload_buffers(findings)
  M.all = vim.tbl_filter(M.is_open, findings)
  M.by_key = {}
  for _, finding in ipairs(findings) do
    M.by_key[finding.key] = finding
  end
  local drawn
  drawn, counts = most_severe(findings)
  for target in pairs(warned) do
    warned[target] = (counts[target] or 0) > MAX_DRAWN or nil
  end
  M.anchors:set(drawn)
  require("crossagent.findings.quickfix").refresh()
end

--- Return the findings on these lines of the current window, which shows code or a list of findings.
--- The default is the cursor's line.
---@param first? integer
---@param last? integer
---@return crossagent.Finding[]
function M.here(first, last)
  local buf = api.nvim_get_current_buf()
  local line = vim.fn.line(".")
  first = first or line
  last = last or line
  if M.list_buffers[buf] then
    return M.list_buffers[buf](first, last)
  end
  local found = require("crossagent.findings.quickfix").on_lines(first, last)
    or M.anchors:on_lines(buf, first, last)
  local open = vim.tbl_filter(M.is_open, found)
  return #open > 0 and open or found
end

--- Call `on_choice` with the only finding, or with the one that the user picks.
---@param findings crossagent.Finding[]
---@param on_choice fun(finding: crossagent.Finding)
function M.choose(findings, on_choice)
  if #findings == 0 then
    local hint = vim.bo.filetype == "crossagent" and "]] goes to the next." or ":PairReview lists them."
    return notice.error("No finding at the cursor. " .. hint)
  elseif #findings == 1 then
    return on_choice(findings[1])
  end
  vim.ui.select(findings, {
    prompt = "Which finding?",
    format_item = function(finding)
      return require("crossagent.ui.text").fit(
        diagnostics.describe(finding, finding.summary),
        vim.o.columns - 6
      )
    end,
  }, function(finding)
    if finding then
      on_choice(finding)
    end
  end)
end

--- Return whether the current window shows findings, and not their code.
---@return boolean
function M.is_list()
  return M.list_buffers[api.nvim_get_current_buf()] ~= nil or vim.bo.buftype == "quickfix"
end

--- Return the window that shows a finding's code, if any does, and the finding's lines there.
---@param finding crossagent.Finding
---@return { win: integer, first: integer, last: integer }?
function M.on_screen(finding)
  for _, win in ipairs({ api.nvim_get_current_win(), unpack(api.nvim_tabpage_list_wins(0)) }) do
    local buf = api.nvim_win_get_buf(win)
    local name = api.nvim_buf_get_name(buf)
    if buf == finding.buffer or (vim.uv.fs_realpath(name) or name) == finding.file then
      local first, last = M.anchors:range(buf, finding.id)
      return { win = win, first = first or finding.line, last = last or finding.end_line }
    end
  end
end

--- Go to a finding's line, or only bring it into view.
---@param finding crossagent.Finding
---@param stay? boolean Whether the current window keeps the focus.
---@return boolean arrived
function M.go_to(finding, stay)
  local target = finding.buffer or finding.file
  if not target then
    if not stay then
      notice.show(
        finding.location == "" and "this finding is about no file" or "there is no " .. finding.location
      )
    end
    return false
  end
  local buf = finding.buffer or vim.fn.bufadd(vim.fn.fnamemodify(target --[[@as string]], ":."))
  local jump = require("crossagent.ui.jump")
  return (stay and jump.reveal or jump.to)(buf, M.anchors:range(buf, finding.id) or finding.line)
end

return M
