--- Shows a hunk in Neovim's diff mode: the old side beside the file's own buffer.
local host = require("crossagent.host")
local scratch_buffer = require("crossagent.ui.scratch_buffer")
local tabs = require("crossagent.changes.tab")

local api = vim.api

local M = {}

local namespace = api.nvim_create_namespace("crossagent.changes.diff")

local EMPTY_SIDE_WIDTH = 12
local LINES_ABOVE = 3
local MAX_SIGNS = 2000

local wanted ---@type crossagent.Hunk? The hunk to go to once the old side has come.

--- Return a name for what the two windows hold. The file's own buffer stays the same through its edits.
---@param file crossagent.ChangedFile
---@return string
local function sides_of(file)
  return table.concat(
    { file.old_name, file.new_name, file.shown.before, file.file or file.shown.after },
    "\n"
  )
end

--- Return whether the windows have this file, or are about to.
---@param tab crossagent.ChangesTab
---@param file crossagent.ChangedFile
---@return boolean
function M.has(tab, file)
  return tab.sides == sides_of(file) and tab.lent ~= nil and tab.lent.buf == api.nvim_win_get_buf(tab.live)
end

--- Return which side of the diff the cursor is in.
---@param tab crossagent.ChangesTab
---@return "old"|"new"?
function M.side_of_cursor(tab)
  return ({ [tab.old] = "old", [tab.live] = "new" })[api.nvim_get_current_win()]
end

--- Return the hunk at a line of one side. Where a side has none of a hunk's lines, it is at those beside it.
---@param file crossagent.ChangedFile
---@param side "old"|"new"
---@param line integer
---@param preferred? crossagent.Hunk
---@return crossagent.Hunk?
function M.hunk_at(file, side, line, preferred)
  return vim.iter({ preferred or file.hunks[1], unpack(file.hunks) }):find(function(hunk)
    return math.min(unpack(hunk[side])) <= line and line <= math.max(unpack(hunk[side]))
  end)
end

---@param buf integer
function M.remove_signs(buf)
  if api.nvim_buf_is_loaded(buf) then
    api.nvim_buf_clear_namespace(buf, namespace, 0, -1)
  end
end

--- Put a bar beside these lines.
---@param buf integer
---@param span crossagent.Span
---@param group string
---@param priority integer It is below that of diagnostics.
local function add_signs(buf, span, group, priority)
  for line = span[1], math.min(span[2], span[1] + MAX_SIGNS, api.nvim_buf_line_count(buf)) do
    local sign = { sign_text = "▌", sign_hl_group = group, priority = priority }
    api.nvim_buf_set_extmark(buf, namespace, line - 1, 0, sign)
  end
end

--- Mark the hunk's lines on both sides, since Neovim may draw the edges of a difference elsewhere.
---@param tab crossagent.ChangesTab
---@param hunk crossagent.Hunk
local function mark(tab, hunk)
  local old = api.nvim_win_get_buf(tab.old)
  local live = api.nvim_win_get_buf(tab.live)
  M.remove_signs(old)
  M.remove_signs(live)
  add_signs(old, hunk.old, hunk.group, 8)
  add_signs(live, hunk.new, #hunk.open > 0 and "CrossagentIdle" or hunk.group, 8)
  for _, span in ipairs(hunk.open) do
    add_signs(live, span, hunk.group, 9)
  end
end

--- Scroll both sides to a hunk.
---@param tab crossagent.ChangesTab
---@param hunk crossagent.Hunk
local function scroll_to(tab, hunk)
  local lines = hunk.open[1] or hunk.new
  local is_removal = hunk.new[2] < hunk.new[1] and hunk.old[1] <= hunk.old[2]
  local starts = { [tab.old] = hunk.old[1], [tab.live] = lines[1] }
  local leader = is_removal and tab.old or tab.live
  for _, win in ipairs({ leader == tab.old and tab.live or tab.old, leader }) do
    api.nvim_win_call(win, function()
      local line = math.min(starts[win], vim.fn.line("$"))
      local top = math.max(1, line - LINES_ABOVE)
      vim.fn.winrestview({ lnum = line, col = 0, topline = top, topfill = vim.fn.diff_filler(top) })
      vim.cmd("normal! zv")
    end)
  end
  tabs.align(tab, leader)
end

--- Put a buffer into a window, and leave no trace in the user's jumps or alternate file.
---@param win integer
---@param buf integer
local function put(win, buf)
  if api.nvim_win_get_buf(win) ~= buf then
    api.nvim_win_call(win, function()
      vim.cmd("silent keepalt keepjumps hide buffer " .. buf)
    end)
  end
end

--- Return the buffer of a file, as it is saved unless the user has edited it.
---@param tab crossagent.ChangesTab
---@param path string
---@return integer buf
local function live_buffer(tab, path)
  local is_known = vim.fn.bufexists(path) == 1
  local buf = vim.fn.bufadd(vim.fn.fnamemodify(path, ":."))
  tab.loaded[buf] = tab.loaded[buf] or not is_known or nil
  vim.bo[buf].buflisted = true
  require("crossagent.ui.reload").files({ vim.uv.fs_realpath(path) })
  return buf
end

--- Give a read-only side its text and its name.
---@param win integer
---@param name string
---@param lines string[]
local function fill(win, name, lines)
  local buf = api.nvim_win_get_buf(win)
  if #lines > 0 then -- Else Neovim would compare one empty line.
    scratch_buffer.write(buf, lines)
  end
  scratch_buffer.name(buf, name)
  vim.wo[win][0].statusline = " %<" .. name:gsub("%%", "%%%%")
end

--- Share the width between the sides. That of a new or a deleted file is empty, and needs little.
---@param tab crossagent.ChangesTab
---@param file crossagent.ChangedFile
local function share_width(tab, file)
  local width = api.nvim_win_get_width(tab.old) + api.nvim_win_get_width(tab.live)
  local old_width = math.floor(width / 2)
  if file.shown.before == "" or file.shown.after == "" then
    old_width = file.shown.before == "" and EMPTY_SIDE_WIDTH or width - EMPTY_SIDE_WIDTH
  end
  api.nvim_win_set_width(tab.old, old_width)
end

--- Load both sides of a file. The old one comes from the host.
---@param tab crossagent.ChangesTab
---@param file crossagent.ChangedFile
local function load(tab, file)
  tabs.release(tab)
  put(tab.old, tabs.scratch(tab.cwd))
  put(tab.live, file.file and live_buffer(tab, file.file) or tabs.scratch(tab.cwd))
  local live = api.nvim_win_get_buf(tab.live)
  local lent = { buf = live, options = {} }
  tab.lent = lent
  tab.sides = sides_of(file)
  tab.is_loading = true
  local arguments = { cwd = tab.cwd, shown = file.shown, encoding = vim.bo[live].fileencoding }
  host.call("change_sides", arguments, function(sides)
    if tab.lent ~= lent or not M.has(tab, file) or not wanted then
      return
    end
    fill(tab.old, file.shown.before == "" and "(no file)" or file.old_name, sides.old)
    if not file.file then
      fill(tab.live, file.shown.after == "" and "(deleted)" or file.new_name, sides.new)
    end
    local old = api.nvim_win_get_buf(tab.old)
    local filetype = file.file and vim.bo[live].filetype or vim.filetype.match({ filename = file.new_name })
    vim.bo[old].syntax = filetype or "" -- A 'filetype' would bring plugins, whose keys displace ours.
    vim.bo[old].tabstop = vim.bo[live].tabstop
    share_width(tab, file)
    tabs.compare(tab)
    tab.is_loading = false
    mark(tab, wanted)
    scroll_to(tab, wanted)
  end)
end

--- Show a hunk.
---@param tab crossagent.ChangesTab
---@param file crossagent.ChangedFile
---@param hunk crossagent.Hunk
---@param keeps_view? boolean Whether the cursors stay where they are.
function M.show(tab, file, hunk, keeps_view)
  wanted = hunk
  if not M.has(tab, file) then
    return load(tab, file)
  elseif tab.is_loading then
    return
  end
  require("crossagent.ui.reload").files({ file.file and vim.uv.fs_realpath(file.file) })
  mark(tab, hunk)
  if not keeps_view then
    scroll_to(tab, hunk)
  end
end

--- Show no hunk.
---@param tab crossagent.ChangesTab
---@param keeps_file boolean Whether the live window keeps its buffer.
function M.clear(tab, keeps_file)
  if tab.lent then
    tabs.release(tab)
    put(tab.old, tabs.scratch(tab.cwd))
    put(tab.live, keeps_file and api.nvim_win_get_buf(tab.live) or tabs.scratch(tab.cwd))
  end
end

return M
