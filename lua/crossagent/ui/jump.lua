--- Goes to a line of code from one of the plugin's own windows.
local api = vim.api

local M = {}

--- Put the cursor on a line of the current buffer, whose text may still be on its way from the host.
---@param line integer
local function go_to_line(line)
  require("crossagent.review.text").reserve(api.nvim_get_current_buf(), line)
  vim.fn.cursor(line, 1)
end

--- Return the window that shows the buffer, or else one that may show a file.
---@param buf integer
---@return integer? win
local function window_for(buf)
  local own_win = vim.fn.bufwinid(buf)
  if own_win ~= -1 then
    return own_win
  end
  local candidates =
    { api.nvim_get_current_win(), vim.fn.win_getid(vim.fn.winnr("#")), unpack(api.nvim_tabpage_list_wins(0)) }
  return vim.iter(candidates):find(function(win)
    return win ~= 0 and vim.bo[api.nvim_win_get_buf(win)].buftype == "" and not vim.wo[win].winfixbuf
  end)
end

--- Go to a line, in a new window if none may show it.
---@param target string|integer A file, or a buffer.
---@param line integer
---@return boolean arrived
function M.to(target, line)
  local buf = type(target) == "string" and vim.fn.bufadd(vim.fn.fnamemodify(target, ":.")) or target --[[@as integer]]
  return require("crossagent.ui.notice").guard(function()
    local win = window_for(buf)
    if win then
      api.nvim_set_current_win(win)
    else
      vim.cmd("aboveleft split")
    end
    vim.cmd("normal! m'")
    vim.cmd.buffer(buf)
    vim.bo[buf].buflisted = true
    go_to_line(line)
    vim.cmd("normal! zv^")
  end)
end

--- Bring the line into view, and stay in the current window.
---@param buf integer
---@param line integer
---@return boolean revealed
function M.reveal(buf, line)
  local win = window_for(buf)
  return win ~= nil
    and require("crossagent.ui.notice").guard(api.nvim_win_call, win, function()
      vim.cmd("normal! m'")
      if api.nvim_get_current_buf() ~= buf then
        vim.cmd("silent buffer " .. buf)
        vim.bo[buf].buflisted = true
      end
      go_to_line(line)
      vim.cmd("normal! zv^zz")
    end)
end

return M
