--- Shows a file as a review of another branch had it, in a read-only buffer.
--- crossagent/editor/reviewed_buffers.py names those buffers, and has their text.
local host = require("crossagent.host")
local notice = require("crossagent.ui.notice")
local scratch_buffer = require("crossagent.ui.scratch_buffer")

local api = vim.api

local M = {}

---@class crossagent.ReviewedText
---@field lines string[]
---@field source string The branch, and the commit if one was reviewed.
---@field warning? string Why some of the lines are missing.

local NAME = "^crossagent://(/.-)//([^/]+)/(.+)$"

local sources = {} ---@type table<string, crossagent.Line> The window bar of each buffer that has its text.

--- Return the host's arguments for a buffer's name, or nil if that is not the name of a reviewed file.
---@param name string
---@return { cwd: string, review: string, path: string }?
local function parse(name)
  local cwd, review, path = name:match(NAME)
  return cwd and { cwd = cwd, review = review, path = path }
end

--- Say in the current window's bar whose text it shows.
local function set_winbar()
  local source = sources[api.nvim_buf_get_name(0)]
  if source then
    vim.wo[0][0].winbar = require("crossagent.review.window").as_bar(source) .. "%<"
  end
end

--- Replace a buffer's lines, and leave it read-only with nothing to save.
---@param buf integer
---@param lines string[]
local function write(buf, lines)
  vim.bo[buf].readonly = false
  scratch_buffer.write(buf, lines)
  vim.bo[buf].modified = false
  vim.bo[buf].readonly = true
end

--- Put the text into a buffer, and keep the line that each of its windows was sent to.
---@param buf integer
---@param content crossagent.ReviewedText
local function fill(buf, content)
  local views = {}
  for _, win in ipairs(vim.fn.win_findbuf(buf)) do
    views[win] = api.nvim_win_call(win, vim.fn.winsaveview)
  end
  sources[api.nvim_buf_get_name(buf)] = {
    { " " .. content.source, "CrossagentLabel" },
    { " · read-only, as reviewed", "CrossagentMuted" },
    { content.warning and " · only the lines that the peer saw" or "", "CrossagentWarning" },
  }
  write(buf, content.lines)
  for win, view in pairs(views) do
    api.nvim_win_call(win, function()
      set_winbar()
      vim.fn.winrestview(view)
    end)
  end
  api.nvim_exec_autocmds("BufReadPost", { group = "crossagent", buffer = buf, modeline = false }) -- It anchors.
  if content.warning then
    notice.warn(content.warning)
  end
end

--- Make sure that a buffer has this line while its text is on the way, so that a jump to it holds.
---@param buf integer
---@param line integer
function M.reserve(buf, line)
  if M.is_loading(buf) and api.nvim_buf_line_count(buf) < line then
    write(buf, vim.fn["repeat"]({ "" }, line))
  end
end

--- Return whether a buffer shows a reviewed file.
---@param buf integer
---@return boolean
function M.is_reviewed(buf)
  return parse(api.nvim_buf_get_name(buf)) ~= nil
end

--- Return whether a buffer shows a reviewed file, and does not have its text yet.
---@param buf integer
---@return boolean
function M.is_loading(buf)
  local name = api.nvim_buf_get_name(buf)
  return parse(name) ~= nil and not sources[name]
end

--- Load a buffer with such a name. Neovim never waits for the host, so the text follows.
---@param buf integer
function M.load(buf)
  local name = api.nvim_buf_get_name(buf)
  local arguments = parse(name)
  if not arguments then
    return
  end
  sources[name] = nil
  -- It keeps the empty 'buftype' of a file, or the quickfix list would split a window for each jump.
  vim.bo[buf].swapfile = false
  vim.bo[buf].modeline = false
  vim.bo[buf].modifiable = false
  vim.bo[buf].undolevels = -1
  -- A 'filetype' would start language servers and linters on somebody else's text.
  vim.bo[buf].syntax = vim.filetype.match({ filename = arguments.path }) or ""
  vim.b[buf].crossagent_worktree = arguments.cwd
  for _, finding in ipairs(require("crossagent.findings").anchors:within(buf)) do
    M.reserve(buf, finding.line) -- The quickfix list jumps as soon as this function returns.
  end
  local group = api.nvim_create_augroup("crossagent.text." .. buf, {})
  api.nvim_create_autocmd("BufWinEnter", { group = group, buffer = buf, callback = set_winbar })
  host.call("reviewed_text", arguments, function(content)
    if api.nvim_buf_is_loaded(buf) then
      fill(buf, content)
    end
  end)
end

return M
