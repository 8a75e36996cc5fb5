--- Read-only buffers that the plugin writes.
require("crossagent.highlights")

local api = vim.api

local M = {}

local namespace = api.nvim_create_namespace("crossagent.scratch_buffer")
local written = {} ---@type table<integer, string[]>

---@param buf integer
---@param name string
function M.name(buf, name)
  local full = "crossagent://" .. name
  if vim.fn.bufexists(full) == 1 then -- left by a restored session
    api.nvim_buf_delete(vim.fn.bufadd(full), { force = true })
  end
  api.nvim_buf_set_name(buf, full)
end

---@param name? string
---@return integer buf
function M.create(name)
  local buf = api.nvim_create_buf(false, true)
  vim.bo[buf].bufhidden = "wipe"
  vim.bo[buf].modifiable = false
  vim.bo[buf].undolevels = -1
  if name then
    M.name(buf, name)
  end
  api.nvim_buf_attach(buf, false, {
    on_detach = function()
      written[buf] = nil
    end,
  })
  return buf
end

---@param buf integer
---@param first integer
---@param last integer
---@param lines string[]
local function set_lines(buf, first, last, lines)
  vim.bo[buf].modifiable = true
  api.nvim_buf_set_lines(buf, first, last, false, lines)
  vim.bo[buf].modifiable = false
end

---@param buf integer
---@param lines crossagent.Line[]
function M.draw(buf, lines)
  local texts, spans = {}, {}
  for row, line in ipairs(lines) do
    texts[row] = ""
    for _, piece in ipairs(line) do
      if piece[2] then
        table.insert(
          spans,
          { row - 1, #texts[row], { end_col = #texts[row] + #piece[1], hl_group = piece[2] } }
        )
      end
      texts[row] = texts[row] .. piece[1]
    end
  end
  api.nvim_buf_clear_namespace(buf, namespace, 0, -1)
  set_lines(buf, 0, -1, texts)
  for _, span in ipairs(spans) do
    api.nvim_buf_set_extmark(buf, namespace, unpack(span))
  end
end

--- Write a text of any length, one page a step. Pages that are already there are left alone.
---@param buf integer
---@param pages string[] Each of whole lines.
---@param done? fun()
function M.write(buf, pages, done)
  require("crossagent.in_steps").run("scratch_buffer" .. buf, function()
    local row = 0
    for index, page in ipairs(pages) do
      if not api.nvim_buf_is_loaded(buf) then
        return
      end
      local there = written[buf] or {}
      local lines = vim.split(page, "\n", { plain = true })
      if there[index] ~= page or (index == #pages and there[index + 1]) then
        set_lines(buf, row, -1, lines)
        written[buf] = vim.list_slice(pages, 1, index)
      end
      row = row + #lines
      if index < #pages then
        coroutine.yield()
      end
    end
    if done then
      done()
    end
  end)
end

return M
