local M = {}

---@class crossagent.Options
---@field python? string The interpreter that has the crossagent package.
---@field virtual_text? boolean Show a finding's message beside its line.
---@field open_review? boolean Open the review window for each request of your own.

---@type table<string, { type: string, default: any }>
M.schema = {
  open_review = { type = "boolean", default = true },
  python = { type = "string" },
  virtual_text = { type = "boolean", default = true },
}

local given ---@type any
local reported = ""

--- The valid options over the defaults, and a sentence for each invalid one.
---@return crossagent.Options options
---@return string[] faults
function M.read()
  local options, faults = {}, {}
  for name, option in pairs(M.schema) do
    options[name] = option.default
  end
  local function merge(source, values)
    if values ~= nil and type(values) ~= "table" then
      return table.insert(faults, ("%s takes a table, not a %s."):format(source, type(values)))
    end
    for name, value in pairs(values or {}) do
      local option = M.schema[name]
      if not option then
        local names = table.concat(vim.fn.sort(vim.tbl_keys(M.schema)), ", ")
        table.insert(faults, ("%s has no option `%s`. Use: %s."):format(source, name, names))
      elseif type(value) ~= option.type then
        table.insert(faults, ("`%s` must be a %s, not a %s."):format(name, option.type, type(value)))
      else
        options[name] = value
      end
    end
  end
  merge("vim.g.crossagent", vim.g.crossagent)
  merge("setup()", given)
  return options, faults
end

--- The options in force. A fault is reported once.
---@return crossagent.Options
function M.get()
  local options, faults = M.read()
  local report = table.concat(faults, " ")
  if report ~= "" and report ~= reported then
    require("crossagent.notice").error(report)
  end
  reported = report
  return options
end

---@param options any
function M.set(options)
  given = options
  M.get()
end

return M
