--- Runs :PairApprove, with which the human vouches for a change.
local notice = require("crossagent.ui.notice")

local api = vim.api

local M = {}

--- Return the absolute paths that an argument stands for: itself if it exists, else as with `%`, `~` or `*`.
---@param word string
---@return string[]
local function paths_of(word)
  local expanded = vim.uv.fs_lstat(word) and { word } or vim.fn.expand(word, true, true)
  if #expanded == 0 or expanded[1] == "" then -- It may name a deleted file, and must not come to mean all.
    expanded = { word }
  end
  return vim.tbl_map(function(path)
    return vim.startswith(path, "/") and path or vim.fs.joinpath(vim.fn.getcwd(), path)
  end, expanded)
end

--- Have Neovim look for files that have changed on disk under their buffers, and return those files.
---@return string[]
local function outdated_files()
  local files = {}
  for _, buf in ipairs(api.nvim_list_bufs()) do
    local file = vim.uv.fs_realpath(api.nvim_buf_get_name(buf))
    if file and api.nvim_buf_is_loaded(buf) and vim.bo[buf].buftype == "" and not vim.bo[buf].modified then
      local lines = api.nvim_buf_get_lines(buf, 0, -1, true)
      vim.cmd.checktime(tostring(buf))
      if not vim.deep_equal(lines, api.nvim_buf_get_lines(buf, 0, -1, true)) then
        table.insert(files, file)
      end
    end
  end
  return files
end

--- Approve the change to these paths, or all of it. A first word `diff=…` says which change.
---@param words string[]
function M.approve(words)
  local diff = words[1] and words[1]:match("^diff=(.*)")
  local paths = {}
  for _, word in ipairs(vim.list_slice(words, diff and 2 or 1)) do
    vim.list_extend(paths, paths_of(word))
  end
  require("crossagent.host").call("approve", {
    diff = diff,
    paths = paths,
    unsaved = require("crossagent.requests").unsaved_files(),
    outdated = outdated_files(),
    has_ui = #api.nvim_list_uis() > 0,
  }, function(result)
    (result.is_warning and notice.warn or notice.show)(result.notice)
  end)
end

return M
