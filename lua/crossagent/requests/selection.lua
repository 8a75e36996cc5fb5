--- Reads exactly what the user selected, with its buffer and the diagnostics there.
local api = vim.api

local M = {}

---@class crossagent.Selection: crossagent.Buffer What `read_selection` in crossagent/editor/selections.py takes.
---@field line integer
---@field end_line integer
---@field text string
---@field whole_lines boolean
---@field diagnostics string[]

--- Describe the diagnostics on these lines, other than the plugin's own.
---@param first integer
---@param last integer
---@return string[]
local function diagnostics(first, last)
  local found = vim.tbl_filter(function(diagnostic)
    local overlaps = diagnostic.lnum < last and (diagnostic.end_lnum or diagnostic.lnum) + 1 >= first
    return overlaps and diagnostic.source ~= "crossagent"
  end, vim.diagnostic.get(0))
  table.sort(found, function(a, b)
    return a.lnum < b.lnum
  end)
  return vim.tbl_map(function(diagnostic)
    local severity = vim.diagnostic.severity[diagnostic.severity]:lower()
    local source = diagnostic.source and " (" .. diagnostic.source .. ")" or ""
    return ("line %d, %s: %s%s"):format(diagnostic.lnum + 1, severity, diagnostic.message, source)
  end, found)
end

--- Return the names of the related buffers, and the arguments of the git command whose output this buffer is.
---@return string[]
local function related_names()
  local names = vim.tbl_map(api.nvim_buf_get_name, require("crossagent.worktree").related_buffers())
  if vim.fn.exists("*FugitiveResult") == 1 then
    vim.list_extend(names, vim.fn.FugitiveResult(api.nvim_get_current_buf()).args or {})
  end
  return names
end

--- Return the selection of these lines in the current buffer.
---@param first integer
---@param last integer
---@param part? string[] The selected part of each line. Without it, the whole lines are selected.
---@return crossagent.Selection
function M.lines(first, last, part)
  local whole = api.nvim_buf_get_lines(0, first - 1, last, true)
  return vim.tbl_extend("error", require("crossagent.requests.buffers").selected(related_names()), {
    line = first,
    end_line = last,
    text = table.concat(part or whole, "\n", 1, math.min(#(part or whole), #whole)),
    whole_lines = part == nil or vim.deep_equal(part, whole),
    diagnostics = diagnostics(first, last),
  })
end

--- Return the current or last Visual area. It yanks, as only that handles `$` in a block, 'selection' and tabs.
---@return crossagent.Selection
function M.visual()
  if vim.fn.mode():find("^[vV\22]") then
    vim.cmd("normal! \27")
  end
  local first = vim.fn.line("'<")
  local last = vim.fn.line("'>")
  if vim.fn.visualmode() == "V" then
    return M.lines(first, last)
  end
  local view = vim.fn.winsaveview()
  local named = vim.fn.getreginfo("z")
  local unnamed = vim.fn.getreginfo('"')
  vim.cmd('silent noautocmd lockmarks normal! gv"zy')
  local part = vim.fn.getreg("z", 1, true) --[[@as string[] ]]
  vim.fn.setreg("z", named)
  vim.fn.setreg('"', unnamed)
  vim.fn.winrestview(view)
  return M.lines(first, last, part)
end

--- Return the text that an operator moved over.
---@param motion "line"|"char"|"block"
---@return crossagent.Selection
function M.motion(motion)
  local from = vim.fn.getpos("'[")
  local to = vim.fn.getpos("']")
  local type = ({ char = "v", block = "\22" })[motion]
  return M.lines(from[2], to[2], type and vim.fn.getregion(from, to, { type = type, exclusive = false }))
end

--- Return a command's range, or the Visual area under a <Cmd> map, or nil if it has neither.
---@param command { range: integer, line1: integer, line2: integer }
---@param typed string The command line that ran it.
---@return crossagent.Selection?
function M.of_command(command, typed)
  if command.range == 0 then
    return vim.fn.mode():find("^[vV\22]") and M.visual() or nil
  end
  local is_visual_range = command.line1 == vim.fn.line("'<") and command.line2 == vim.fn.line("'>")
  if is_visual_range and (typed:find("^[%s:]*'<,'>") or typed:find("^[%s:]*%*")) then
    return M.visual()
  end
  return M.lines(math.max(1, command.line1), math.max(1, command.line2))
end

return M
