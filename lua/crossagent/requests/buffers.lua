--- Describes buffers to the host, which reads a selection from one, and finds it there again in later rounds.
local api = vim.api

local M = {}

---@class crossagent.Buffer
---@field buffer integer
---@field key string It names the buffer in the store, where no other Neovim's buffer may be taken for it.
---@field name string
---@field is_file boolean Whether the buffer is an ordinary one, which edits the file of that name.
---@field unsaved boolean
---@field encoding string Its 'fileencoding'.
---@field buffer_text string All of the text. The host sends only the selected lines.
---@field related_names string[] The names of other files that the text may come from.

local KEY_PREFIX = ("buffer %d.%d."):format(vim.uv.os_getpid(), os.time())

local related_by_buffer = {} ---@type table<integer, string[]> It has each buffer that a selection came from.

---@param buf integer
---@return boolean
local function is_file(buf)
  return vim.bo[buf].buftype == "" and api.nvim_buf_get_name(buf):sub(1, 1) == "/"
end

---@param buf integer
---@return crossagent.Buffer
local function describe(buf)
  local name = api.nvim_buf_get_name(buf)
  return {
    buffer = buf,
    key = KEY_PREFIX .. buf,
    name = name,
    is_file = is_file(buf),
    unsaved = vim.bo[buf].modified or not (is_file(buf) and vim.uv.fs_stat(name)),
    encoding = vim.bo[buf].fileencoding,
    buffer_text = table.concat(api.nvim_buf_get_lines(buf, 0, -1, true), "\n"),
    related_names = related_by_buffer[buf] or {},
  }
end

--- Describe the current buffer, and remember that a selection came from it.
---@param related_names string[]
---@return crossagent.Buffer
function M.selected(related_names)
  local buf = api.nvim_get_current_buf()
  related_by_buffer[buf] = related_names
  return describe(buf)
end

--- Describe the buffers in which the lines of an earlier selection may differ from any saved file's.
---@return crossagent.Buffer[]
function M.to_follow()
  local buffers = vim.tbl_filter(function(buf)
    local has_unsaved_file = is_file(buf) and vim.bo[buf].modified
    return api.nvim_buf_is_loaded(buf) and (has_unsaved_file or related_by_buffer[buf] ~= nil)
  end, api.nvim_list_bufs())
  return vim.tbl_map(describe, buffers)
end

return M
